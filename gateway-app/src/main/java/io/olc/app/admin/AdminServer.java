package io.olc.app.admin;

import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.olc.model.Address;
import io.olc.session.HotSessions;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.DisposableServer;
import reactor.netty.NettyOutbound;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerResponse;
import reactor.netty.resources.LoopResources;
import tools.jackson.databind.json.JsonMapper;

/** Serves metrics and health probes on a thread of its own, so that they answer when the gateway is at its busiest. */
public final class AdminServer implements AutoCloseable {
    private static final String PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

    private final LoopResources loop = LoopResources.create("olc-admin", 1, true);
    private final DisposableServer server;
    private volatile boolean ready;
    private volatile @Nullable HotSessions hot;

    public AdminServer(Address address, PrometheusMeterRegistry registry) {
        server = HttpServer.create()
                .host(address.host())
                .port(address.port())
                .runOn(loop)
                .idleTimeout(Duration.ofMinutes(5))
                .route(routes -> routes.get("/health/liveness", (request, response) -> health(response, true))
                        .get("/health/readiness", (request, response) -> health(response, ready))
                        .get("/api/sessions/hottest", (request, response) -> hottest(response))
                        .get(
                                "/metrics",
                                (request, response) -> response.header(HttpHeaderNames.CONTENT_TYPE, PROMETHEUS_TEXT)
                                        .sendString(
                                                Mono.fromCallable(registry::scrape)
                                                        .subscribeOn(Schedulers.boundedElastic()),
                                                StandardCharsets.UTF_8)))
                .bindNow();
    }

    private static NettyOutbound health(HttpServerResponse response, boolean up) {
        return response.status(up ? 200 : 503)
                .header(HttpHeaderNames.CONTENT_TYPE, "application/json")
                .sendString(Mono.just(up ? "{\"status\":\"UP\"}" : "{\"status\":\"DOWN\"}"));
    }

    private NettyOutbound hottest(HttpServerResponse response) {
        HotSessions sessions = hot;
        return response.header(HttpHeaderNames.CONTENT_TYPE, "application/json")
                .sendByteArray(Mono.just(
                        JsonMapper.shared().writeValueAsBytes(sessions == null ? List.of() : sessions.hottest(20))));
    }

    public void show(HotSessions sessions) {
        hot = sessions;
    }

    public void setReady(boolean now) {
        ready = now;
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
