package io.olc.filter;

import io.olc.call.Call;
import io.olc.decision.Target;
import io.olc.decision.TenantSeparation;
import io.olc.model.Clock;
import io.olc.pool.ModelLister;
import io.olc.proxy.Dispatcher;
import io.olc.proxy.RoutedServers;
import io.olc.proxy.client.LastByteWatch;
import java.net.URI;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.client.HttpClient;

/** On a route to a URL, sends an inference call as to a pool of one, so that it is metered. The framework sends the rest. */
public final class UrlRoutingFilter extends StageFilter {

    /** Has Reactor Netty build its default TLS context, which it would otherwise do on an event loop. */
    private final Mono<Void> frameworkTls = Mono.fromCallable(
                    () -> HttpClient.newConnection().secure())
            .subscribeOn(Schedulers.boundedElastic())
            .then()
            .cache();

    private final Dispatcher dispatcher;
    private final TenantSeparation separation;
    private final RoutedServers servers;

    public UrlRoutingFilter(Dispatcher dispatcher, TenantSeparation separation, ModelLister lister, Clock clock) {
        super(URL_ROUTING);
        this.dispatcher = dispatcher;
        this.separation = separation;
        this.servers = new RoutedServers(lister, clock);
    }

    @Override
    protected Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        URI url = exchange.getRequiredAttribute(ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR);
        Target target = call.verdict().target();
        if (target == null || !url.getScheme().startsWith("http")) {
            exchange.getAttributes()
                    .put(ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR, separation.ownUrl(call.facts(), url));
            boolean secure = url.getScheme().equals("https") || url.getScheme().equals("wss");
            return secure
                    ? frameworkTls.then(Mono.defer(() -> call.onLoop(() -> passOn(call, exchange, chain))))
                    : passOn(call, exchange, chain);
        }
        ServerWebExchangeUtils.setAlreadyRouted(exchange);

        String credentials = exchange.getRequest().getHeaders().getFirst(HttpHeaders.AUTHORIZATION);
        return servers.at(
                        url,
                        credentials == null || call.isCallersKey(HttpHeaders.AUTHORIZATION, credentials)
                                ? null
                                : credentials)
                .flatMap(server -> dispatcher.begin(
                        PoolRoutingFilter.routed(call, exchange, url), new Target(target.model(), server)));
    }

    private static Mono<Void> passOn(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        call.passedOn();
        LastByteWatch.install(exchange.getRequest(), () -> call.end(false));
        return chain.filter(exchange);
    }
}
