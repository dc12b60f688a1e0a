package io.olc.proxy.client;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.EventLoop;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;

/** Writes through the response's own methods, for filters that read or change the body. */
final class FilteredSink implements ClientSink {
    private final ServerHttpResponse response;
    private final EventLoop loop;
    private @Nullable FluxSink<DataBuffer> body;
    private boolean waiting = true;

    FilteredSink(ServerHttpResponse response, EventLoop loop) {
        this.response = response;
        this.loop = loop;
    }

    @Override
    public Mono<Void> open(Source source) {
        return response.writeWith(Flux.<DataBuffer>create(sink -> sink.onRequest(more -> loop.execute(() -> {
            body = sink;
            if (waiting) {
                waiting = false;
                source.onReady();
            }
        }))));
    }

    @Override
    public void write(ByteBuf piece) {
        // A copy, since the framework's filters release a buffer that they discard more than once.
        byte[] copy = ByteBufUtil.getBytes(piece);
        piece.release();
        Objects.requireNonNull(body).next(DefaultDataBufferFactory.sharedInstance.wrap(copy));
    }

    @Override
    public boolean flush() {
        waiting = Objects.requireNonNull(body).requestedFromDownstream() == 0;
        return !waiting;
    }

    @Override
    public void end() {
        Objects.requireNonNull(body).complete();
    }
}
