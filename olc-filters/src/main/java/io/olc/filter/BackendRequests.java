package io.olc.filter;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpVersion;
import io.olc.llm.Forwarding;
import io.olc.model.PoolConfig;
import io.olc.pool.Endpoint;
import java.net.URI;
import java.util.Objects;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.web.server.ServerWebExchange;

/** Builds the request that an endpoint gets, from the exchange as the route's filters left it. */
record BackendRequests(Call call, ServerWebExchange exchange, URI url) {

    FullHttpRequest to(Endpoint endpoint, PoolConfig pool, Forwarding forwarding) {
        HttpHeaders headers =
                BackendHeaders.forInference(call, exchange.getRequest().getHeaders(), pool.apiKey());
        headers.add(HttpHeaderNames.HOST, host(endpoint));
        ByteBuf body = Objects.requireNonNull(call.inference).request().forBackend(forwarding);
        headers.addInt(HttpHeaderNames.CONTENT_LENGTH, body.readableBytes());
        String query = url.getRawQuery();
        String uri = endpoint.uri().getRawPath() + url.getRawPath() + (query == null ? "" : "?" + query);
        HttpMethod method = HttpMethod.valueOf(exchange.getRequest().getMethod().name());
        return new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, method, uri, body, headers, EmptyHttpHeaders.INSTANCE);
    }

    /** The endpoint's, unless a route filter has kept the caller's or set its own. */
    private CharSequence host(Endpoint endpoint) {
        String kept = exchange.getAttributeOrDefault(ServerWebExchangeUtils.PRESERVE_HOST_HEADER_ATTRIBUTE, false)
                ? exchange.getRequest().getHeaders().getFirst("Host")
                : null;
        return kept == null ? endpoint.origin().hostHeader() : kept;
    }
}
