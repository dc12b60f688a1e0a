package io.olc.filter;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.olc.model.Clock;
import io.olc.pool.Pool;
import java.net.URI;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** On a route to a URL, sends an inference call as to a pool of one, so that it is metered. The framework sends the rest. */
public final class UrlRoutingFilter extends Stage {
    private static final int MAX_SERVERS = 1000;

    private final Cache<String, Pool> servers = Caffeine.newBuilder()
            .maximumSize(MAX_SERVERS)
            .executor(Runnable::run)
            .build();
    private final Clock clock;

    public UrlRoutingFilter(Clock clock) {
        super(URL_ROUTING);
        this.clock = clock;
    }

    @Override
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        URI url = exchange.getRequiredAttribute(ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR);
        if (call.inference == null || !url.getScheme().startsWith("http")) {
            call.passedOn = true;
            return chain.filter(exchange);
        }
        ServerWebExchangeUtils.setAlreadyRouted(exchange);
        Pool server = servers.get(
                url.getScheme() + "://" + url.getRawAuthority(), origin -> Pool.ofOne(URI.create(origin), clock));
        return Dispatch.begin(
                call, exchange, url, new Target(call.inference.target().model(), server, null), clock);
    }
}
