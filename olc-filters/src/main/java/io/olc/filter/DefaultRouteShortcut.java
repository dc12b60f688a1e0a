package io.olc.filter;

import io.olc.decision.Snapshot;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.http.HttpMethod;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.http.server.reactive.HttpHandlerDecoratorFactory;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilterChain;
import org.springframework.web.server.adapter.DefaultServerWebExchange;
import org.springframework.web.server.i18n.AcceptHeaderLocaleContextResolver;
import org.springframework.web.server.i18n.LocaleContextResolver;
import org.springframework.web.server.session.WebSessionManager;
import reactor.core.publisher.Mono;

/**
 * Takes a call that only the default route can match straight to the stages, past the framework's route lookup and its
 * filters, which would do nothing for it. It is only for an application that has no filters or routes of its own.
 */
public final class DefaultRouteShortcut implements HttpHandlerDecoratorFactory {
    private final WebSessionManager noSessions = exchange -> Mono.empty();
    private final LocaleContextResolver locales = new AcceptHeaderLocaleContextResolver();
    private final Supplier<Snapshot> snapshot;
    private final CallFilter calls;
    private final ServerCodecConfigurer codecs;
    private final WebFilterChain stages;

    /** @param stages in their order */
    public DefaultRouteShortcut(
            Supplier<Snapshot> snapshot, CallFilter calls, List<StageFilter> stages, ServerCodecConfigurer codecs) {
        this.snapshot = snapshot;
        this.calls = calls;
        this.codecs = codecs;
        this.stages = chain(stages)::filter;
    }

    private static GatewayFilterChain chain(List<StageFilter> stages) {
        if (stages.isEmpty()) {
            return exchange -> Mono.error(new IllegalStateException("no stage routed the call"));
        }
        StageFilter first = stages.get(0);
        GatewayFilterChain rest = chain(stages.subList(1, stages.size()));
        return exchange -> first.filter(exchange, rest);
    }

    @Override
    public HttpHandler apply(HttpHandler framework) {
        return (request, response) -> {
            if (!HttpMethod.POST.equals(request.getMethod())
                    || !snapshot.get()
                            .unclaimedPaths()
                            .contains(request.getURI().getRawPath())) {
                return framework.handle(request, response);
            }
            ServerWebExchange exchange = new DefaultServerWebExchange(request, response, noSessions, codecs, locales);
            exchange.getAttributes().put(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR, DefaultRoute.ROUTE);
            return calls.filter(exchange, stages);
        };
    }
}
