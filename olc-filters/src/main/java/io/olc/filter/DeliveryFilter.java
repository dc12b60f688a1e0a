package io.olc.filter;

import io.olc.call.BackendAttempt;
import io.olc.call.Call;
import io.olc.model.settings.RouteConfig;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClientResponse;

/** Sends the answer on, once route filters have seen its head, and learns what it cost. */
public final class DeliveryFilter extends StageFilter {
    public DeliveryFilter() {
        super(DELIVERY);
    }

    @Override
    protected Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        if (call.facts().route().getMetadata().get(RouteConfig.USAGE_HEADER) instanceof String header) {
            exchange.getResponse().beforeCommit(() -> Mono.fromRunnable(() -> readCost(call, exchange, header)));
        }
        return chain.filter(CopiedAnswer.ifFiltersRead(call.facts().route(), exchange))
                .then(Mono.defer(() -> {
                    BackendAttempt attempt = call.attempt();
                    return attempt == null ? Mono.empty() : call.onLoop(attempt::deliver);
                }));
    }

    /** From the backend's own head, which a route filter may since have removed the header from. */
    private static void readCost(Call call, ServerWebExchange exchange, String header) {
        HttpClientResponse response = exchange.getAttribute(ServerWebExchangeUtils.CLIENT_RESPONSE_ATTR);
        if (response != null) {
            call.costReported(response.responseHeaders().get(header));
        }
    }
}
