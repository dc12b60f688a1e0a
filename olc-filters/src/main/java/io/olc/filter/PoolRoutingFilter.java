package io.olc.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.call.Call;
import io.olc.decision.Routes;
import io.olc.decision.Target;
import io.olc.proxy.Dispatcher;
import io.olc.proxy.RoutedRequest;
import io.olc.proxy.StoredResponses;
import java.net.URI;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Routes {@code olc://}. Like the framework's routing, it completes when the answer's head is known. */
public final class PoolRoutingFilter extends StageFilter {
    private final Dispatcher dispatcher;
    private final StoredResponses stored;

    public PoolRoutingFilter(Dispatcher dispatcher, StoredResponses stored) {
        super(POOL_ROUTING);
        this.dispatcher = dispatcher;
        this.stored = stored;
    }

    @Override
    protected Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        Target target = call.verdict().target();
        if (target == null && Routes.toPool(call.facts().route()) && StoredResponses.serves(call.head())) {
            return stored.answer(routed(call, exchange, exchange.getRequest().getURI()))
                    .flatMap(reply -> call.onLoop(() ->
                            OwnAnswers.json(call, reply.status(), reply.json().getBytes(UTF_8))));
        }
        return target == null || target.pool() == null
                ? chain.filter(exchange)
                : dispatcher.begin(routed(call, exchange, exchange.getRequest().getURI()), target);
    }

    static RoutedRequest routed(Call call, ServerWebExchange exchange, URI url) {
        return new RoutedRequest(call, exchange.getRequest(), url, exchange.getResponse(), exchange.getAttributes());
    }
}
