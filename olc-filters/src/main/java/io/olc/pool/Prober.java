package io.olc.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpVersion;
import io.olc.model.settings.Secret;
import io.olc.pool.http.BackendConnection;
import io.olc.pool.http.BackendListener;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The gateway's own requests to a backend. Answers are delivered off the event loops, to be parsed there. */
public final class Prober {
    private static final int MAX_BYTES = 8 << 20;
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    /** Long enough for one lost packet to be sent again. */
    private static final int CONNECT_TIMEOUT_MILLIS = 1500;

    private static final Set<Integer> NO_SUCH_PAGE = Set.of(400, 401, 403, 404, 405, 501);

    public record Answer(int status, String body) {
        /** Or none for us: asking again soon will not change it. */
        boolean noSuchPage() {
            return NO_SUCH_PAGE.contains(status);
        }
    }

    private final EventLoop loop;

    /** @param loop one that carries no calls, so that probes have connections of their own */
    public Prober(EventLoop loop) {
        this.loop = loop;
    }

    /**
     * Fails with a {@link TimeoutException} only if the server took the connection and was then too slow.
     *
     * @param callersAuthorization used if the pool has no key of its own
     */
    public Mono<Answer> get(Pool pool, Endpoint endpoint, String path, @Nullable String callersAuthorization) {
        return send(HttpMethod.GET, pool, endpoint, path, callersAuthorization);
    }

    /** As {@link #get}, with another method and still no body. */
    public Mono<Answer> send(
            HttpMethod method, Pool pool, Endpoint endpoint, String path, @Nullable String callersAuthorization) {
        return send(endpoint, request(method, pool, endpoint, path, callersAuthorization));
    }

    public static FullHttpRequest request(
            HttpMethod method, Pool pool, Endpoint endpoint, String path, @Nullable String callersAuthorization) {
        Secret key = pool.config().apiKey();
        String authorization = key == null ? callersAuthorization : "Bearer " + key.value();
        FullHttpRequest request = new DefaultFullHttpRequest(
                HttpVersion.HTTP_1_1, method, endpoint.uri().getRawPath() + path, Unpooled.EMPTY_BUFFER);
        request.headers().set(HttpHeaderNames.HOST, endpoint.origin().hostHeader());
        if (method.equals(HttpMethod.POST)) {
            request.headers().setInt(HttpHeaderNames.CONTENT_LENGTH, 0);
        }
        if (authorization != null) {
            request.headers().set(HttpHeaderNames.AUTHORIZATION, authorization);
        }
        return request;
    }

    public Mono<Answer> send(Endpoint endpoint, FullHttpRequest request) {
        return Mono.defer(() -> {
                    Exchange exchange = new Exchange(endpoint, request);
                    loop.execute(exchange::start);
                    // Cancelled with its subscriber, or Reactor would log a later failure as an error.
                    return Mono.fromFuture(exchange.done);
                })
                .publishOn(Schedulers.boundedElastic())
                .map(exchange -> new Answer(exchange.status, exchange.body.toString(UTF_8)));
    }

    private final class Exchange implements BackendListener {
        final CompletableFuture<Exchange> done = new CompletableFuture<>();
        final ByteArrayOutputStream body = new ByteArrayOutputStream();
        private final Endpoint endpoint;
        private final FullHttpRequest request;
        private @Nullable BackendConnection connection;
        private boolean reused;
        int status;

        Exchange(Endpoint endpoint, FullHttpRequest request) {
            this.endpoint = endpoint;
            this.request = request;
        }

        void start() {
            BackendConnection spare = endpoint.origin().reuse(loop);
            reused = spare != null;
            if (spare != null) {
                send(spare);
            } else {
                endpoint.origin()
                        .connect(loop, CONNECT_TIMEOUT_MILLIS)
                        .subscribe(this::send, done::completeExceptionally);
            }
        }

        private void send(BackendConnection open) {
            connection = open;
            open.send(request.copy(), TIMEOUT, this);
        }

        @Override
        public void onHead(HttpResponse head) {
            status = head.status().code();
        }

        @Override
        public void onContent(ByteBuf content) {
            body.writeBytes(ByteBufUtil.getBytes(content));
            content.release();
            if (body.size() > MAX_BYTES && connection != null) {
                connection.abort();
                done.completeExceptionally(new IOException("the answer is over " + MAX_BYTES + " bytes"));
            }
        }

        @Override
        public void onReadComplete() {
            // Only the whole answer is of use.
        }

        @Override
        public void onEnd() {
            done.complete(this);
        }

        @Override
        public void onFailure(Failure failure) {
            if (failure == Failure.TIMED_OUT) {
                done.completeExceptionally(new TimeoutException("no answer in " + TIMEOUT.toSeconds() + " s"));
            } else if (reused && status == 0) {
                start();
            } else {
                done.completeExceptionally(new IOException("the connection broke"));
            }
        }
    }
}
