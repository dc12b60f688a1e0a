package io.olc.filter;

import io.olc.decision.RouteRules;
import java.util.List;
import java.util.Objects;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.factory.AbstractGatewayFilterFactory;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The filter {@code Olc=RULE}, with which a route names a rule. That rule then applies only on the routes that name it. */
public final class OlcGatewayFilterFactory
        extends AbstractGatewayFilterFactory<AbstractGatewayFilterFactory.NameConfig> {
    /** It only marks its route: the rule is decided with all the others, before any of the route's filters. */
    private record RuleMark(String rule) implements GatewayFilter, RouteRules.RuleReference {
        @Override
        public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
            return chain.filter(exchange);
        }
    }

    public OlcGatewayFilterFactory() {
        super(NameConfig.class);
    }

    /** For a route that is built in Java. */
    public static GatewayFilter rule(String name) {
        return new RuleMark(name);
    }

    @Override
    public List<String> shortcutFieldOrder() {
        return List.of(NAME_KEY);
    }

    @Override
    public GatewayFilter apply(NameConfig config) {
        return rule(Objects.requireNonNull(config.getName(), "Olc needs the name of a rule"));
    }
}
