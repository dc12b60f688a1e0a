package io.olc.filter;

import org.springframework.cloud.gateway.filter.NettyWriteResponseFilter;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.Ordered;
import org.springframework.core.io.buffer.DataBufferFactory;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.server.ServerWebExchange;

/**
 * Has the framework's routing give copies of an answer to the filters that read it. They release a buffer that they
 * discard more than once, which could free pooled memory that is still in use.
 */
final class CopiedAnswer extends ServerHttpResponseDecorator {
    private final ServerWebExchange exchange;

    private CopiedAnswer(ServerWebExchange exchange) {
        super(exchange.getResponse());
        this.exchange = exchange;
    }

    static ServerWebExchange ifFiltersRead(Route route, ServerWebExchange exchange) {
        for (var filter : route.getFilters()) {
            if (filter instanceof Ordered ordered
                    && ordered.getOrder() < NettyWriteResponseFilter.WRITE_RESPONSE_FILTER_ORDER) {
                return exchange.mutate().response(new CopiedAnswer(exchange)).build();
            }
        }
        return exchange;
    }

    @Override
    public DataBufferFactory bufferFactory() {
        // Other writers, such as that of a WebSocket, need the server's own.
        return exchange.getAttribute(ServerWebExchangeUtils.CLIENT_RESPONSE_CONN_ATTR) == null
                ? super.bufferFactory()
                : DefaultDataBufferFactory.sharedInstance;
    }
}
