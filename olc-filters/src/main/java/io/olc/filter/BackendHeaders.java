package io.olc.filter;

import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.olc.filter.http.HopHeaders;
import io.olc.model.Secret;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.headers.HttpHeadersFilter;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.server.ServerWebExchange;

/** Decides which request headers a backend gets. As a bean, it does so for the calls that the framework sends. */
public final class BackendHeaders implements HttpHeadersFilter {
    static final String API_KEY = "x-api-key";

    /** The client's were checked as they were decoded, and a route filter's as they were added. */
    private static final DefaultHttpHeadersFactory UNCHECKED =
            DefaultHttpHeadersFactory.headersFactory().withNameValidation(false);

    @Override
    public HttpHeaders filter(HttpHeaders input, ServerWebExchange exchange) {
        Call call = Call.of(exchange);
        HttpHeaders output = new HttpHeaders();
        input.forEach((name, values) -> values.stream()
                .filter(value -> !HopHeaders.steersBackend(name) && !isCallersKey(call, name, value))
                .forEach(value -> output.add(name, value)));
        output.set(OwnHeaders.REQUEST_ID, call.id);
        return output;
    }

    /** Without what the caller's {@code Connection} names. It goes before route filters, so that it cannot remove theirs. */
    static ServerWebExchange forNextHop(ServerWebExchange exchange) {
        HttpHeaders sent = exchange.getRequest().getHeaders();
        Set<String> named = HopHeaders.namedBy(sent.getOrEmpty(HttpHeaders.CONNECTION));
        if (named.isEmpty()) {
            return exchange;
        }
        HttpHeaders kept = HttpHeaders.copyOf(sent);
        named.forEach(kept::remove);
        kept.setConnection(sent.getConnection().stream()
                .filter(HttpHeaders.UPGRADE::equalsIgnoreCase)
                .toList());
        return exchange.mutate()
                .request(new ServerHttpRequestDecorator(exchange.getRequest()) {
                    @Override
                    public HttpHeaders getHeaders() {
                        return kept;
                    }
                })
                .build();
    }

    /** All but the host and the length. */
    static io.netty.handler.codec.http.HttpHeaders forInference(Call call, HttpHeaders input, @Nullable Secret apiKey) {
        io.netty.handler.codec.http.HttpHeaders output = UNCHECKED.newHeaders();
        input.forEach((name, values) -> {
            if (HopHeaders.goesToBackend(name)) {
                for (String value : values) {
                    if (!isCallersKey(call, name, value)) {
                        output.add(name, value);
                    }
                }
            }
        });
        if (apiKey != null) {
            output.remove(API_KEY).set(HttpHeaderNames.AUTHORIZATION, "Bearer " + apiKey.value());
        }
        // The body was read as JSON whatever it was called, and a compressed answer could not be metered.
        return output.add(HttpHeaderNames.CONTENT_TYPE, HttpHeaderValues.APPLICATION_JSON)
                .add(HttpHeaderNames.ACCEPT_ENCODING, HttpHeaderValues.IDENTITY)
                .add(OwnHeaders.REQUEST_ID, call.id);
    }

    /** Credentials that a route filter added are the backend's, and stay. */
    private static boolean isCallersKey(Call call, String name, String value) {
        return (name.equalsIgnoreCase(HttpHeaders.AUTHORIZATION) || name.equalsIgnoreCase(API_KEY))
                && call.credentials.contains(value);
    }
}
