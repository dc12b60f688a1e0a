package io.olc.filter;

import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Routes {@code olc://}. Like the framework's routing, it completes when the answer's head is known. */
public final class PoolRoutingFilter extends Stage {
    private final Dispatcher dispatcher;

    public PoolRoutingFilter(Dispatcher dispatcher) {
        super(POOL_ROUTING);
        this.dispatcher = dispatcher;
    }

    @Override
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        Target target = call.inference == null ? null : call.inference.target();
        return target == null || target.pool() == null
                ? chain.filter(exchange)
                : dispatcher.begin(call, exchange, exchange.getRequest().getURI(), target);
    }
}
