package io.olc.proxy.client;

import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.core.io.buffer.NettyDataBufferFactory;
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
                })))
                .doOnDiscard(DataBuffer.class, DataBufferUtils::release));
    }

    @Override
    public void write(ByteBuf piece) {
        Objects.requireNonNull(body).next(((NettyDataBufferFactory) response.bufferFactory()).wrap(piece));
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
