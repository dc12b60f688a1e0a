package io.olc.proxy.client;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import org.springframework.http.server.reactive.AbstractServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Mono;

/** Where an answer goes, piece by piece. For use on the call's event loop, once {@link Source#onReady} has been called. */
public interface ClientSink {
    interface Source {
        /** The sink can take more: at first, and after each {@link ClientSink#flush} that returned false. */
        void onReady();
    }

    /** Sends the head, and completes when the answer has ended. */
    Mono<Void> open(Source source);

    /** Takes the buffer over. */
    void write(ByteBuf piece);

    /** False if the client is behind, and the source should wait. */
    boolean flush();

    void end();

    /** Straight to the socket, unless a filter has wrapped the response in order to see its body. */
    static ClientSink of(ServerHttpResponse response, Channel channel) {
        return response instanceof AbstractServerHttpResponse plain
                ? new SocketSink(plain, channel)
                : new FilteredSink(response, channel.eventLoop());
    }
}
