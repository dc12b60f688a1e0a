package io.olc.filter;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.olc.filter.http.LastByteWatch;
import io.olc.model.Clock;
import io.olc.pool.Pool;
import java.net.URI;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.client.HttpClient;

/** On a route to a URL, sends an inference call as to a pool of one, so that it is metered. The framework sends the rest. */
public final class UrlRoutingFilter extends Stage {
    private static final int MAX_SERVERS = 1000;

    private final Cache<String, Pool> servers = Caffeine.newBuilder()
            .maximumSize(MAX_SERVERS)
            .executor(Runnable::run)
            .build();
    /** Has Reactor Netty build its default TLS context, which it would otherwise do on an event loop. */
    private final Mono<Void> frameworkTls = Mono.fromCallable(
                    () -> HttpClient.newConnection().secure())
            .subscribeOn(Schedulers.boundedElastic())
            .then()
            .cache();

    private final Clock clock;

    public UrlRoutingFilter(Clock clock) {
        super(URL_ROUTING);
        this.clock = clock;
    }

    @Override
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        URI url = exchange.getRequiredAttribute(ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR);
        if (call.inference == null || !url.getScheme().startsWith("http")) {
            boolean secure = url.getScheme().equals("https") || url.getScheme().equals("wss");
            return secure
                    ? frameworkTls.then(Mono.defer(() -> call.onLoop(() -> passOn(call, exchange, chain))))
                    : passOn(call, exchange, chain);
        }
        ServerWebExchangeUtils.setAlreadyRouted(exchange);
        String model = call.inference.target().model();
        return server(url.getScheme() + "://" + url.getRawAuthority())
                .flatMap(server -> Dispatch.begin(call, exchange, url, new Target(model, server, null), clock));
    }

    private static Mono<Void> passOn(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        call.passedOn = true;
        LastByteWatch.install(call.exchange.getRequest(), () -> call.end(false));
        return chain.filter(exchange);
    }

    private Mono<Pool> server(String origin) {
        Pool known = servers.getIfPresent(origin);
        return known != null
                ? Mono.just(known)
                : Mono.fromCallable(() -> servers.get(origin, absent -> Pool.ofOne(URI.create(origin), clock)))
                        .subscribeOn(Schedulers.boundedElastic());
    }
}
