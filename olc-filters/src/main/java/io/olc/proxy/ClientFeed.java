package io.olc.proxy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponse;
import io.olc.call.Call;
import io.olc.model.Refusal;
import io.olc.proxy.client.ClientSink;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.io.buffer.NettyDataBufferFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/** The client's end of an answer: hands the head to the route's filters, then feeds the body as the client takes it. */
final class ClientFeed implements ClientSink.Source {
    private final RoutedRequest routed;
    private final Call call;
    private final ServerHttpResponse response;
    private final MonoSink<Void> headAwaited;
    private final Runnable onCaughtUp;

    /** At most what one read of the backend's socket brought. */
    private final Deque<ByteBuf> pending = new ArrayDeque<>(4);

    private @Nullable ClientSink sink;
    private boolean headSent;
    private boolean ready;
    private boolean ended;
    private boolean closed;

    ClientFeed(RoutedRequest routed, MonoSink<Void> headAwaited, Runnable onCaughtUp) {
        this.routed = routed;
        this.call = routed.call();
        this.response = routed.response();
        this.headAwaited = headAwaited;
        this.onCaughtUp = onCaughtUp;
    }

    boolean headSent() {
        return headSent;
    }

    boolean hasPending() {
        return !pending.isEmpty();
    }

    /** Whether the client has yet to take what it was sent, so that the backend should wait. */
    boolean behind() {
        return headSent && !ready;
    }

    /** Whether the body has begun to go out. */
    boolean delivering() {
        return sink != null;
    }

    void add(ByteBuf piece) {
        if (piece.isReadable()) {
            pending.add(piece);
        } else {
            piece.release();
        }
    }

    /** Nothing will be added after what is pending. */
    void end() {
        ended = true;
    }

    /** In place of any head. */
    void refuse(Refusal why) {
        headAwaited.error(why.toException());
    }

    /** @param stream whether the gateway may add to the body or take from it */
    void sendHead(HttpResponse head, boolean stream) {
        headSent = true;
        response.setRawStatusCode(head.status().code());
        HttpHeaders headers = response.getHeaders();
        HopHeaders.namedBy(head.headers().getAll(HttpHeaderNames.CONNECTION)).forEach(head.headers()::remove);
        head.headers().iteratorAsString().forEachRemaining(header -> {
            if (HopHeaders.goesToClient(header.getKey())) {
                headers.add(header.getKey(), header.getValue());
            }
        });
        if (stream) {
            headers.remove(HttpHeaders.CONTENT_LENGTH);
        } else if (headers.containsHeader(HttpHeaders.CONTENT_LENGTH)) {
            headers.remove(HttpHeaders.TRANSFER_ENCODING);
        }
        if (routed.filtered()) {
            tellRouteFilters(head);
        }
        headAwaited.success();
    }

    /** As the framework's routing does: Retry takes these headers back, and body filters decode by this type. */
    private void tellRouteFilters(HttpResponse head) {
        Map<String, Object> attributes = routed.attributes();
        attributes.put(
                ServerWebExchangeUtils.CLIENT_RESPONSE_HEADER_NAMES,
                head.headers().names());
        attributes.compute(
                ServerWebExchangeUtils.ORIGINAL_RESPONSE_CONTENT_TYPE_ATTR,
                (name, earlier) -> head.headers().get(HttpHeaderNames.CONTENT_TYPE));
    }

    /** Sends the body, and completes when it has gone. */
    Mono<Void> deliver() {
        // A route filter has given an answer of its own.
        if (closed || !headSent || response.isCommitted()) {
            return Mono.empty();
        }
        if (!ended) {
            sink = ClientSink.of(response, call.channel());
            return sink.open(this);
        }
        return response.writeWith(Mono.fromSupplier(() -> {
            ByteBuf all =
                    pending.size() == 1 ? pending.peek() : Unpooled.wrappedBuffer(pending.toArray(ByteBuf[]::new));
            pending.clear();
            return ((NettyDataBufferFactory) response.bufferFactory()).wrap(all);
        }));
    }

    void flush() {
        if (sink == null || !ready) {
            return;
        }
        for (ByteBuf piece; (piece = pending.poll()) != null; ) {
            sink.write(piece);
        }
        if (ended) {
            ready = false;
            sink.end();
        } else {
            ready = sink.flush();
        }
    }

    @Override
    public void onReady() {
        if (!call.loop().inEventLoop()) {
            call.loop().execute(this::onReady);
        } else if (!closed) {
            ready = true;
            flush();
            onCaughtUp.run();
        }
    }

    void close() {
        closed = true;
        for (ByteBuf piece; (piece = pending.poll()) != null; ) {
            piece.release();
        }
    }
}
