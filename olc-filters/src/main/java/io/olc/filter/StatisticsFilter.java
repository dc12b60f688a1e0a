package io.olc.filter;

import io.olc.model.LimitConfig;
import io.olc.model.RouteConfig;
import org.apache.commons.lang3.math.NumberUtils;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClientResponse;

/** The fourth stage: sends the answer on, once route filters have seen its head, and learns what it cost. */
public final class StatisticsFilter extends Stage {
    public StatisticsFilter() {
        super(STATISTICS);
    }

    @Override
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        if (call.route().getMetadata().get(RouteConfig.USAGE_HEADER) instanceof String header) {
            exchange.getResponse().beforeCommit(() -> Mono.fromRunnable(() -> readCost(call, header)));
        }
        return chain.filter(exchange).then(Mono.defer(() -> {
            Dispatch dispatch = call.dispatch;
            return dispatch == null ? Mono.empty() : call.onLoop(dispatch.relay()::deliver);
        }));
    }

    /** From the backend's own head, which a route filter may since have removed the header from. */
    private static void readCost(Call call, String header) {
        HttpClientResponse response = call.exchange.getAttribute(ServerWebExchangeUtils.CLIENT_RESPONSE_ATTR);
        if (response != null) {
            double cost = NumberUtils.toDouble(response.responseHeaders().get(header), -1);
            call.reportedCost = cost >= 0 && cost <= (double) LimitConfig.MAX_AMOUNT ? (long) Math.ceil(cost) : -1;
        }
    }
}
