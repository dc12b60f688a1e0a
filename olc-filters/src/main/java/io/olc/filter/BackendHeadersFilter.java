package io.olc.filter;

import io.olc.call.Call;
import io.olc.call.CallTracer;
import io.olc.proxy.HopHeaders;
import java.util.Set;
import org.springframework.cloud.gateway.filter.headers.HttpHeadersFilter;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.server.ServerWebExchange;

/** Decides which request headers a backend gets, on the calls that the framework sends. */
public final class BackendHeadersFilter implements HttpHeadersFilter {

    @Override
    public HttpHeaders filter(HttpHeaders input, ServerWebExchange exchange) {
        Call call = CallFilter.callOf(exchange);
        HttpHeaders output = new HttpHeaders();
        input.forEach((name, values) -> values.stream()
                .filter(value -> !HopHeaders.steersBackend(name) && !call.isCallersKey(name, value))
                .forEach(value -> output.add(name, value)));
        output.set(Call.ID_HEADER, call.id());
        CallTracer.CallSpan span = call.span();
        if (span != null) {
            output.set(CallTracer.PARENT_HEADER, span.traceParent());
        }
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
}
