package io.olc.filter;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpVersion;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.PoolConfig;
import io.olc.model.Refusal;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.pool.http.BackendConnection;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Gets an inference call to an endpoint. It tries another only while no backend can have started the work. */
final class Dispatch {
    static final Refusal TIMED_OUT = Refusal.of(ErrorCode.UPSTREAM_TIMEOUT, "The backend stayed silent for too long.");

    private static final Logger log = LoggerFactory.getLogger(Dispatch.class);
    private static final Refusal UNREACHABLE =
            Refusal.of(ErrorCode.UPSTREAM_ERROR, "The backend could not be reached.");

    private final Call call;
    private final Call.Inference inference;
    private final ServerWebExchange exchange;
    private final Pool pool;
    private final PoolConfig config;
    private final URI target;
    private final Clock clock;
    private final AnswerRelay relay;
    private final long queuedAtNanos;
    private final List<Endpoint> unreachable = new ArrayList<>(0);

    private @Nullable Endpoint endpoint;
    private boolean holdsEndpoint;
    private boolean onReusedConnection;
    private boolean sent;
    private long sentAtNanos;
    private boolean closed;

    private Dispatch(Call call, ServerWebExchange exchange, Pool pool, URI target, Clock clock) {
        this.call = call;
        this.inference = Objects.requireNonNull(call.inference);
        this.exchange = exchange;
        this.pool = pool;
        this.config = pool.config();
        this.target = target;
        this.clock = clock;
        this.queuedAtNanos = clock.nanos();
        this.relay = new AnswerRelay(call, exchange.getResponse(), config, clock, this::retry);
    }

    /** Completes when the response has the backend's status and headers. */
    static Mono<Void> start(Call call, ServerWebExchange exchange, Pool pool, URI target, Clock clock) {
        return call.onLoop(() -> Mono.create(head -> {
            // A route's Retry filter comes here again.
            if (call.dispatch != null) {
                call.dispatch.close();
            }
            if (call.ended) {
                head.error(UNREACHABLE.toException());
                return;
            }
            Dispatch dispatch = new Dispatch(call, exchange, pool, target, clock);
            call.dispatch = dispatch;
            dispatch.relay.onHeadKnown(head);
            dispatch.attempt();
        }));
    }

    private void attempt() {
        Endpoint next = pool.take(unreachable);
        if (next == null) {
            relay.breakOff(UNREACHABLE);
            return;
        }
        endpoint = next;
        holdsEndpoint = true;
        BackendConnection spare = next.origin().reuse(call.loop());
        onReusedConnection = spare != null;
        if (spare != null) {
            send(next, spare);
            return;
        }
        next.origin()
                .connect(call.loop(), Routes.connectTimeoutMillis(call.route()))
                .subscribe(connection -> send(next, connection), error -> {
                    log.debug("Cannot connect to {}: {}", next.uri(), error.toString());
                    call.loop().execute(this::retry);
                });
    }

    private void retry() {
        if (closed) {
            return;
        }
        sent = false;
        if (endpoint != null && !onReusedConnection) {
            unreachable.add(endpoint);
        }
        releaseEndpoint();
        attempt();
    }

    private void send(Endpoint to, BackendConnection connection) {
        if (closed) {
            connection.abort();
            return;
        }
        FullHttpRequest request = request(to);
        sent = true;
        sentAtNanos = clock.nanos();
        relay.listenTo(connection);
        connection.send(request, relay.timeouts().firstToken(), relay);
    }

    private FullHttpRequest request(Endpoint to) {
        HttpHeaders headers =
                BackendHeaders.forInference(call, exchange.getRequest().getHeaders(), config.apiKey());
        ByteBuf body = inference.request().forBackend(inference.model(), config.streamUsage());
        headers.add(HttpHeaderNames.HOST, host(to)).addInt(HttpHeaderNames.CONTENT_LENGTH, body.readableBytes());
        String query = target.getRawQuery();
        String uri = to.uri().getRawPath() + target.getRawPath() + (query == null ? "" : "?" + query);
        HttpMethod method = HttpMethod.valueOf(exchange.getRequest().getMethod().name());
        return new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, method, uri, body, headers, EmptyHttpHeaders.INSTANCE);
    }

    /** The endpoint's, unless a route filter has kept the caller's or set its own. */
    private CharSequence host(Endpoint to) {
        String kept = exchange.getAttributeOrDefault(ServerWebExchangeUtils.PRESERVE_HOST_HEADER_ATTRIBUTE, false)
                ? exchange.getRequest().getHeaders().getFirst("Host")
                : null;
        return kept == null ? to.origin().hostHeader() : kept;
    }

    AnswerRelay relay() {
        return relay;
    }

    /** The last one tried. */
    @Nullable
    Endpoint endpoint() {
        return endpoint;
    }

    /** Whether a backend has the request, and so may have worked on it. */
    boolean sent() {
        return sent;
    }

    long sentAtNanos() {
        return sentAtNanos;
    }

    long queueNanos() {
        return sent ? sentAtNanos - queuedAtNanos : 0;
    }

    void releaseEndpoint() {
        if (holdsEndpoint && endpoint != null) {
            holdsEndpoint = false;
            pool.giveBack(endpoint);
        }
    }

    /** Stops whatever is still going on. */
    void close() {
        closed = true;
        releaseEndpoint();
        relay.close();
    }
}
