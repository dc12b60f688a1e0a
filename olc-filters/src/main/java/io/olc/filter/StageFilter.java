package io.olc.filter;

import io.olc.call.Call;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.filter.RouteToRequestUrlFilter;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** A filter that every route gets. The constants give their order. */
public abstract class StageFilter implements GatewayFilter, GlobalFilter, Ordered {
    // Ahead of the framework's body cache, which on a route with Retry would keep any caller's body, of any size.
    static final int DECISION = HIGHEST_PRECEDENCE + 500;

    // Below -1, so that they run before a route's own filters and their chain completes after the answer's body.
    protected static final int OWN_ANSWERS = -25;
    static final int LIMITS = -20;
    static final int DELIVERY = -10;

    // After a route's own filters. A pool's call is gone before the framework spends time on rebuilding its URL.
    static final int RECHECK = RouteToRequestUrlFilter.ROUTE_TO_URL_FILTER_ORDER - 2;
    static final int POOL_ROUTING = RouteToRequestUrlFilter.ROUTE_TO_URL_FILTER_ORDER - 1;
    static final int URL_ROUTING = LOWEST_PRECEDENCE - 2;

    private final int order;

    protected StageFilter(int order) {
        this.order = order;
    }

    @Override
    public final int getOrder() {
        return order;
    }

    @Override
    public final Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
        return filter(CallFilter.callOf(exchange), exchange, chain);
    }

    protected abstract Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain);
}
