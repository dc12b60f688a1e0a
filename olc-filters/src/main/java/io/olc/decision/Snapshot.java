package io.olc.decision;

import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.TagSource;
import io.olc.pool.Aliases;
import io.olc.pool.Pools;
import io.olc.rule.RuleSet;
import io.olc.session.Sessions;
import io.olc.tenant.Tenants;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.route.Route;

/**
 * One configuration, compiled. A call keeps the one that it began with.
 *
 * @param bodyPointers the JSON pointers that tags read from a request's body
 * @param unclaimedPaths the inference paths that no declared route can match
 * @param rulesOfRoutes the rules that declared routes name
 */
public record Snapshot(
        GatewayConfig config,
        Tenants tenants,
        RuleSet rules,
        Pools pools,
        Aliases aliases,
        @Nullable Sessions sessions,
        List<Route> routes,
        List<String> bodyPointers,
        Set<String> unclaimedPaths,
        Set<String> rulesOfRoutes) {

    public boolean hasSeveralTenants() {
        return config.hasSeveralTenants();
    }

    public static Snapshot of(
            GatewayConfig config, Tenants tenants, Pools pools, List<Route> routes, @Nullable RuleSet rulesBefore) {
        List<String> pointers = config.tags().values().stream()
                .flatMap(List::stream)
                .filter(source -> source.kind() == TagSource.Kind.BODY)
                .map(TagSource::name)
                .distinct()
                .toList();
        RuleSet rules = new RuleSet(config.rules(), config.mode(), config.timeZone(), pools, rulesBefore);
        return new Snapshot(
                config,
                tenants,
                rules,
                pools.withRouted(Routes.namedPools(routes)),
                new Aliases(config.aliases()),
                config.sessions() == null
                        ? null
                        : new Sessions(config.sessions(), config.mode(), config.redis() != null),
                routes,
                pointers,
                Routes.unclaimedPaths(config),
                RouteRules.namedBy(routes));
    }
}
