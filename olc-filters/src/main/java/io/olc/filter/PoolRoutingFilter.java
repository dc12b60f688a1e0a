package io.olc.filter;

import io.olc.call.Call;
import io.olc.decision.Target;
import io.olc.proxy.Dispatcher;
import io.olc.proxy.RoutedRequest;
import java.net.URI;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Routes {@code olc://}. Like the framework's routing, it completes when the answer's head is known. */
public final class PoolRoutingFilter extends StageFilter {
    private final Dispatcher dispatcher;

    public PoolRoutingFilter(Dispatcher dispatcher) {
        super(POOL_ROUTING);
        this.dispatcher = dispatcher;
    }

    @Override
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        Target target = call.verdict().target();
        return target == null || target.pool() == null
                ? chain.filter(exchange)
                : dispatcher.begin(routed(call, exchange, exchange.getRequest().getURI()), target);
    }

    static RoutedRequest routed(Call call, ServerWebExchange exchange, URI url) {
        return new RoutedRequest(call, exchange.getRequest(), url, exchange.getResponse(), exchange.getAttributes());
    }
}
