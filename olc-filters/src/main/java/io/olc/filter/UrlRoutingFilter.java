package io.olc.filter;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.olc.filter.http.LastByteWatch;
import io.olc.model.Clock;
import io.olc.pool.ModelLister;
import io.olc.pool.Pool;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.client.HttpClient;

/** On a route to a URL, sends an inference call as to a pool of one, so that it is metered. The framework sends the rest. */
public final class UrlRoutingFilter extends Stage {
    private static final int MAX_SERVERS = 1000;

    private record Server(Pool pool, CompletableFuture<?> firstAsked, AtomicBoolean asking) {}

    private final Cache<String, Server> servers = Caffeine.newBuilder()
            .maximumSize(MAX_SERVERS)
            .executor(Runnable::run)
            .build();
    /** Has Reactor Netty build its default TLS context, which it would otherwise do on an event loop. */
    private final Mono<Void> frameworkTls = Mono.fromCallable(
                    () -> HttpClient.newConnection().secure())
            .subscribeOn(Schedulers.boundedElastic())
            .then()
            .cache();

    private final Dispatcher dispatcher;
    private final TenantSeparation separation;
    private final ModelLister lister;
    private final Clock clock;

    public UrlRoutingFilter(Dispatcher dispatcher, TenantSeparation separation, ModelLister lister, Clock clock) {
        super(URL_ROUTING);
        this.dispatcher = dispatcher;
        this.separation = separation;
        this.lister = lister;
        this.clock = clock;
    }

    @Override
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        URI url = exchange.getRequiredAttribute(ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR);
        if (call.inference == null || !url.getScheme().startsWith("http")) {
            exchange.getAttributes().put(ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR, separation.ownUrl(call, url));
            boolean secure = url.getScheme().equals("https") || url.getScheme().equals("wss");
            return secure
                    ? frameworkTls.then(Mono.defer(() -> call.onLoop(() -> passOn(call, exchange, chain))))
                    : passOn(call, exchange, chain);
        }
        ServerWebExchangeUtils.setAlreadyRouted(exchange);
        String model = call.inference.target().model();
        String credentials = exchange.getRequest().getHeaders().getFirst(HttpHeaders.AUTHORIZATION);
        return server(
                        url.getScheme() + "://" + url.getRawAuthority(),
                        credentials == null || call.credentials.contains(credentials) ? null : credentials)
                .flatMap(server -> dispatcher.begin(call, exchange, url, new Target(model, server, null)));
    }

    private static Mono<Void> passOn(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        call.passedOn = true;
        LastByteWatch.install(call.exchange.getRequest(), () -> call.end(false));
        return chain.filter(exchange);
    }

    /** A server is asked for its models once it is first called, since they show which request fields it takes. */
    private Mono<Pool> server(String origin, @Nullable String authorization) {
        Server known = servers.getIfPresent(origin);
        if (known != null && known.firstAsked.isDone()) {
            if (known.pool.unheard() && known.asking.compareAndSet(false, true)) {
                lister.list(known.pool, authorization)
                        .doFinally(signal -> known.asking.set(false))
                        .subscribe();
            }
            return Mono.just(known.pool);
        }
        return Mono.fromCallable(() -> servers.get(origin, absent -> {
                    Pool pool = Pool.ofOne(URI.create(origin), clock);
                    return new Server(pool, lister.list(pool, authorization).toFuture(), new AtomicBoolean());
                }))
                .subscribeOn(Schedulers.boundedElastic())
                .flatMap(server -> Mono.fromFuture(server.firstAsked, true).thenReturn(server.pool));
    }
}
