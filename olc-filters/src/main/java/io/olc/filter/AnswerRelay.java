package io.olc.filter;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpStatusClass;
import io.olc.filter.http.ClientSink;
import io.olc.filter.http.HopHeaders;
import io.olc.limit.Permit;
import io.olc.llm.LlmRequest;
import io.olc.llm.Meter;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.PoolConfig;
import io.olc.model.Refusal;
import io.olc.pool.http.BackendConnection;
import io.olc.pool.http.BackendListener;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.io.buffer.NettyDataBufferFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * Carries a backend's answer through its meter to the client, as fast as the client reads. The head waits for the first
 * of the body: until then a failure can still be a status, and a short answer goes out in one write.
 */
final class AnswerRelay implements BackendListener, ClientSink.Source {
    private static final Refusal BROKEN = Refusal.of(ErrorCode.UPSTREAM_ERROR, "The backend broke off its answer.");

    private final Call call;
    private final ServerHttpResponse response;
    private final PoolConfig config;
    private final PoolConfig.Timeouts timeouts;
    private final Clock clock;
    private final Runnable onNotSent;

    /** At most what one read of the backend's socket brought. */
    private final Deque<ByteBuf> pending = new ArrayDeque<>(4);

    private @Nullable MonoSink<Void> headAwaited;
    private @Nullable BackendConnection backend;
    private @Nullable HttpResponse head;
    private @Nullable Meter meter;
    private @Nullable ClientSink sink;
    private boolean sinkReady;
    private boolean paused;
    private boolean over;
    private boolean whole;
    private boolean refusedInstead;
    private boolean closed;
    private long firstOutputNanos = -1;

    AnswerRelay(Call call, ServerHttpResponse response, PoolConfig config, Clock clock, Runnable onNotSent) {
        this.call = call;
        this.response = response;
        this.config = config;
        this.timeouts = Routes.timeouts(call.route(), config.timeouts());
        this.clock = clock;
        this.onNotSent = onNotSent;
    }

    void onHeadKnown(MonoSink<Void> awaited) {
        headAwaited = awaited;
    }

    void listenTo(BackendConnection connection) {
        backend = connection;
    }

    @Override
    public void onHead(HttpResponse received) {
        head = received;
        if (received.status().codeClass() == HttpStatusClass.SUCCESS) {
            LlmRequest request = Objects.requireNonNull(call.inference).request();
            meter = Meter.of(request, config.streamUsage(), received.headers().get(HttpHeaderNames.CONTENT_TYPE));
            // Only a route's filter could have the request sent again.
            if (call.route().getFilters().isEmpty()) {
                request.dropBody();
                call.releaseBody();
            }
        }
    }

    @Override
    public void onContent(ByteBuf content) {
        add(meter == null ? content : meter.pass(content));
    }

    @Override
    public void onReadComplete() {
        if (head == null) {
            return;
        }
        // A stream's comments and greetings do not put its first token off.
        if (noteOutput() && backend != null && !paused) {
            backend.expectMoreWithin(timeouts.idle());
        }
        if (meter != null && meter.isStream()) {
            if (meter.complete()) {
                // Now, since a client may start its next call as soon as it has read this one's last event.
                call.end(false);
            } else {
                topUp(meter.outputSoFar());
            }
        }
        if (!pending.isEmpty()) {
            forward();
        }
    }

    private boolean noteOutput() {
        if (firstOutputNanos < 0 && meter != null && (meter.sawOutput() || !meter.isStream())) {
            firstOutputNanos = clock.nanos() - call.startNanos;
        }
        return firstOutputNanos >= 0 || meter == null;
    }

    private void topUp(long outputSoFar) {
        Permit permit = call.permit();
        if (permit != null && permit.needsTopUp(outputSoFar)) {
            permit.topUp(outputSoFar).thenAcceptAsync(spent -> spent.ifPresent(this::breakOff), call.loop());
        }
    }

    @Override
    public void onEnd() {
        backend = null;
        if (meter != null) {
            add(meter.end());
            if (meter.isStream() && !meter.complete() && !meter.failed()) {
                breakOff(BROKEN);
                return;
            }
        }
        finish();
    }

    @Override
    public void onFailure(Failure failure) {
        backend = null;
        if (failure == Failure.NOT_SENT) {
            onNotSent.run();
        } else {
            breakOff(failure == Failure.TIMED_OUT ? Dispatch.TIMED_OUT : BROKEN);
        }
    }

    /** Stops the backend, and lets the client know in the best way that is still open. */
    void breakOff(Refusal why) {
        if (over || closed) {
            return;
        }
        abortBackend();
        if (meter != null && meter.complete() && meter.isStream()) {
            finish();
        } else if (headAwaited != null && (pending.isEmpty() || meter == null || !meter.isStream())) {
            over = true;
            refusedInstead = true;
            headAwaited.error(why.toException());
        } else if (meter != null && meter.isStream()) {
            call.refusal = why;
            add(meter.errorEvent(why));
            finish();
        } else {
            over = true;
            call.refusal = why;
            call.end(false);
            call.channel.close();
        }
    }

    private void finish() {
        over = true;
        whole = call.refusal == null;
        noteOutput();
        // A route filter may yet retry an error.
        if (meter != null || call.route().getFilters().isEmpty()) {
            call.end(false);
        }
        forward();
    }

    private void add(ByteBuf piece) {
        if (piece.isReadable()) {
            pending.add(piece);
        } else {
            piece.release();
        }
    }

    private void forward() {
        MonoSink<Void> awaited = headAwaited;
        if (awaited != null) {
            headAwaited = null;
            copyHead(Objects.requireNonNull(head));
            awaited.success();
        } else if (sink != null && sinkReady) {
            for (ByteBuf piece; (piece = pending.poll()) != null; ) {
                sink.write(piece);
            }
            if (over) {
                sinkReady = false;
                sink.end();
                return;
            }
            sinkReady = sink.flush();
        }
        if (backend != null && paused == sinkReady) {
            paused = !sinkReady;
            if (paused) {
                backend.pause();
            } else {
                backend.resume(noteOutput() ? timeouts.idle() : timeouts.firstToken());
            }
        }
    }

    private void copyHead(HttpResponse from) {
        response.setRawStatusCode(from.status().code());
        HttpHeaders headers = response.getHeaders();
        from.headers().iteratorAsString().forEachRemaining(header -> {
            if (HopHeaders.goesToClient(header.getKey())) {
                headers.add(header.getKey(), header.getValue());
            }
        });
        if (meter != null && meter.isStream()) {
            headers.remove(HttpHeaders.CONTENT_LENGTH);
        }
        if (headers.containsHeader(HttpHeaders.CONTENT_LENGTH)) {
            headers.remove(HttpHeaders.TRANSFER_ENCODING);
        }
        if (!call.route().getFilters().isEmpty()) {
            tellRouteFilters(from);
        }
    }

    /** As the framework's routing does: Retry takes these headers back, and body filters decode by this type. */
    private void tellRouteFilters(HttpResponse from) {
        Map<String, Object> attributes = call.exchange.getAttributes();
        attributes.put(
                ServerWebExchangeUtils.CLIENT_RESPONSE_HEADER_NAMES,
                from.headers().names());
        attributes.compute(
                ServerWebExchangeUtils.ORIGINAL_RESPONSE_CONTENT_TYPE_ATTR,
                (name, earlier) -> from.headers().get(HttpHeaderNames.CONTENT_TYPE));
    }

    /** Sends the body, and completes when it has gone. */
    Mono<Void> deliver() {
        // A route filter has given an answer of its own.
        if (closed || headAwaited != null || response.isCommitted()) {
            return Mono.empty();
        }
        if (!over) {
            sink = ClientSink.of(response, call.channel);
            return sink.open(this);
        }
        return response.writeWith(Mono.fromSupplier(() -> {
            ByteBuf all =
                    pending.size() == 1 ? pending.peek() : Unpooled.wrappedBuffer(pending.toArray(ByteBuf[]::new));
            pending.clear();
            return ((NettyDataBufferFactory) response.bufferFactory()).wrap(all);
        }));
    }

    @Override
    public void onReady() {
        if (!call.loop().inEventLoop()) {
            call.loop().execute(this::onReady);
        } else if (!closed) {
            sinkReady = true;
            forward();
        }
    }

    PoolConfig.Timeouts timeouts() {
        return timeouts;
    }

    /** Null unless the backend answered with success. */
    @Nullable
    Meter meter() {
        return meter;
    }

    /** The backend's status; 0 if it gave none. */
    int status() {
        return head == null ? 0 : head.status().code();
    }

    /** Whether the client gets the backend's status, and not a refusal in its place. */
    boolean answers() {
        return head != null && !refusedInstead;
    }

    /** Whether the backend's answer came to its proper end. */
    boolean whole() {
        return whole;
    }

    /** Since the call arrived; negative if there has been none. */
    long firstOutputNanos() {
        return firstOutputNanos;
    }

    void close() {
        closed = true;
        abortBackend();
        for (ByteBuf piece; (piece = pending.poll()) != null; ) {
            piece.release();
        }
        if (meter != null) {
            meter.discard();
        }
    }

    private void abortBackend() {
        if (backend != null) {
            backend.abort();
            backend = null;
        }
    }
}
