package io.olc.app.admin;

import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.olc.model.Resources;
import io.olc.model.settings.Address;
import io.olc.model.settings.Secret;
import io.olc.proxy.client.UnownedConnections;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;
import reactor.netty.http.server.HttpServerRoutes;
import reactor.netty.resources.LoopResources;

/** Serves metrics, probes and the admin API on a thread of its own, so that they answer when the gateway is busiest. */
public final class AdminServer implements AutoCloseable {
    private static final String PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

    private final LoopResources loop = LoopResources.create("olc-admin", 1, true);
    private final PrometheusMeterRegistry registry;
    private final AdminGuard guard;
    private final DisposableServer server;
    private volatile HttpServerRoutes routes;
    private volatile Supplier<@Nullable Secret> token;
    private volatile Supplier<@Nullable String> whyUnready = () -> "The gateway is starting.";

    public AdminServer(Address address, @Nullable Secret firstToken, PrometheusMeterRegistry registry) {
        this.registry = registry;
        token = () -> firstToken;
        routes = routes(List.of(), 503, "The gateway is starting.");
        InetSocketAddress socket = new InetSocketAddress(address.host(), address.port());
        InetAddress ip = socket.getAddress();
        guard = new AdminGuard(ip != null && ip.isLoopbackAddress(), address.host(), () -> token.get());
        var connections = new UnownedConnections(
                Resources.heapBytes() / 64, Resources.fileDescriptors() / 32, Duration.ofMinutes(1));
        server = connections
                .guard(HttpServer.create())
                .bindAddress(() -> socket)
                .runOn(loop)
                .idleTimeout(Duration.ofMinutes(5))
                // A browser sends the cookies of everything else on the same host.
                .httpRequestDecoder(decoder -> decoder.maxHeaderSize(64 * 1024))
                .handle(this::handle)
                .bindNow();
    }

    /** Until this is called, only metrics and probes are served. */
    public void mount(Collection<AdminRoutes> beans, Supplier<@Nullable Secret> tokenInForce) {
        token = tokenInForce;
        routes = routes(beans, 404, "Nothing is served at this path with this method.");
    }

    private HttpServerRoutes routes(Collection<AdminRoutes> beans, int otherStatus, String otherMessage) {
        HttpServerRoutes all = HttpServerRoutes.newRoutes()
                .get("/health/liveness", (request, response) -> health(response, null))
                .get("/health/readiness", (request, response) -> health(response, whyUnready.get()))
                .get("/metrics", (request, response) -> metrics(response));
        beans.forEach(bean -> bean.addTo(all));
        return all.route(request -> true, (request, response) -> AdminJson.error(response, otherStatus, otherMessage));
    }

    private Mono<Void> handle(HttpServerRequest request, HttpServerResponse response) {
        response.header(HttpHeaderNames.X_FRAME_OPTIONS, "DENY")
                .header("X-Content-Type-Options", "nosniff")
                .header("Cross-Origin-Resource-Policy", "same-origin")
                .header(HttpHeaderNames.CACHE_CONTROL, "no-store");
        return Mono.defer(() -> {
                    guard.check(request);
                    return Mono.from(routes.apply(request, response));
                })
                .onErrorResume(AdminException.class, refused -> {
                    if (refused.status() == 401) {
                        response.header(HttpHeaderNames.WWW_AUTHENTICATE, "Bearer");
                    }
                    return AdminJson.error(response, refused.status(), String.valueOf(refused.getMessage()));
                });
    }

    private static Mono<Void> health(HttpServerResponse response, @Nullable String whyDown) {
        return whyDown == null
                ? AdminJson.reply(response, 200, Map.of("status", "UP"))
                : AdminJson.reply(response, 503, Map.of("status", "DOWN", "cause", whyDown));
    }

    private Mono<Void> metrics(HttpServerResponse response) {
        return response.header(HttpHeaderNames.CONTENT_TYPE, PROMETHEUS_TEXT)
                .sendString(
                        Mono.fromCallable(registry::scrape).subscribeOn(Schedulers.boundedElastic()),
                        StandardCharsets.UTF_8)
                .then();
    }

    /** @param cause gives null while the gateway is ready */
    public void unreadyWhile(Supplier<@Nullable String> cause) {
        whyUnready = cause;
    }

    public int port() {
        return server.port();
    }

    @Override
    public void close() {
        server.disposeNow();
        loop.disposeLater(Duration.ZERO, Duration.ofSeconds(1)).block();
    }
}
