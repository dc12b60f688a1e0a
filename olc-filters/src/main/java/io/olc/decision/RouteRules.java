package io.olc.decision;

import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.Mode;
import io.olc.rule.Rule;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.OrderedGatewayFilter;
import org.springframework.cloud.gateway.route.Route;

/** Keeps a rule that routes name, with the filter {@code Olc=RULE}, to those routes. Thread-safe. */
public final class RouteRules {
    /** A route's filter that names a rule. */
    public interface RuleReference {
        String rule();
    }

    private volatile Set<String> namedByHost = Set.of();

    /** Takes the application's own routes, whenever they change. */
    public void follow(List<Route> routes) {
        namedByHost = namedBy(routes);
    }

    public static Set<String> namedBy(List<Route> routes) {
        return routes.stream()
                .flatMap(route -> route.getFilters().stream())
                .map(RouteRules::ruleOf)
                .filter(Objects::nonNull)
                .collect(Collectors.toUnmodifiableSet());
    }

    private static @Nullable String ruleOf(GatewayFilter filter) {
        GatewayFilter own = filter instanceof OrderedGatewayFilter ordered ? ordered.getDelegate() : filter;
        return own instanceof RuleReference naming ? naming.rule() : null;
    }

    List<Rule> applying(RequestFacts facts, List<Rule> matching) {
        Set<String> byHost = namedByHost;
        Set<String> byFile = facts.snapshot().rulesOfRoutes();
        if (byHost.isEmpty() && byFile.isEmpty()) {
            return matching;
        }
        Set<String> here = namedBy(List.of(facts.route()));
        return matching.stream()
                .filter(rule ->
                        here.contains(rule.name()) || !(byHost.contains(rule.name()) || byFile.contains(rule.name())))
                .toList();
    }

    /** A route that names a rule which the file lacks serves nothing, or it would silently go unlimited. */
    @Nullable
    Refusal missing(RequestFacts facts) {
        if (facts.route().getFilters().isEmpty() || facts.snapshot().config().mode() == Mode.OFF) {
            return null;
        }
        for (GatewayFilter filter : facts.route().getFilters()) {
            String rule = ruleOf(filter);
            if (rule != null && facts.snapshot().rules().named(rule) == null) {
                return Refusal.of(
                        ErrorCode.UNAVAILABLE,
                        "The route names the rule '" + rule + "', which the gateway's file lacks.");
            }
        }
        return null;
    }
}
