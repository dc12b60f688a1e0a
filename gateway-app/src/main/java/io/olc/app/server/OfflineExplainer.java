package io.olc.app.server;

import io.olc.boot.RouteCompiler;
import io.olc.decision.Decider;
import io.olc.decision.Demands;
import io.olc.decision.Explainer;
import io.olc.decision.Explanation;
import io.olc.decision.RouteRules;
import io.olc.decision.Sample;
import io.olc.decision.Snapshot;
import io.olc.decision.TenantSeparation;
import io.olc.filter.SampleReader;
import io.olc.limit.local.LocalLimitStore;
import io.olc.model.Clock;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.IdentityConfig;
import io.olc.pool.Discovery;
import io.olc.pool.Pools;
import io.olc.tenant.CreatedKey;
import io.olc.tenant.FleetSecret;
import io.olc.tenant.Tenants;
import io.olc.tenant.TokenTenants;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.boot.web.context.reactive.GenericReactiveWebApplicationContext;
import org.springframework.http.codec.ServerCodecConfigurer;
import reactor.core.publisher.Mono;

/** Explains a sample by a file alone, reaching nothing. */
public final class OfflineExplainer {
    private OfflineExplainer() {}

    /** @throws IllegalArgumentException if the sample is at fault */
    public static Explanation explain(GatewayConfig config, Sample sample) {
        List<String> notes =
                new ArrayList<>(List.of("By the file alone: every counter is unused, and no pool is busy."));
        if (config.pools().size() > 1
                && config.pools().stream().anyMatch(pool -> pool.models().isEmpty())) {
            notes.add("Models that a pool learns from its backends are unknown here.");
        }
        if (!config.identity().equals(IdentityConfig.NONE)) {
            notes.add("Tokens and the keys of keys-file are unknown here. Name their tenant instead.");
        }
        if (!config.open() && sample.key() != null && CreatedKey.couldBeSecret(sample.key())) {
            notes.add("Created keys are unknown here. Name their tenant instead.");
        }
        Clock clock = Clock.SYSTEM;
        var demands = new Demands();
        var decider = new Decider(demands, new TenantSeparation(new FleetSecret(clock)), new RouteRules());
        var explainer = new SampleReader(
                new Explainer(decider, demands, new LocalLimitStore(clock)), ServerCodecConfigurer.create(), clock);
        return explainer
                .explain(snapshot(config), sample, notes)
                .blockOptional()
                .orElseThrow();
    }

    /** Its pools are never asked, and it knows only the keys of the file itself. */
    public static Snapshot snapshot(GatewayConfig config) {
        Pools pools = Pools.NONE.reconfigure(
                config.pools(), config.mode(), new Discovery(name -> Mono.empty()), Clock.SYSTEM);
        try (var context = new GenericReactiveWebApplicationContext()) {
            Framework.addTo(context, Map.of(), RouteCompiler.class);
            context.refresh();
            return Snapshot.of(
                    config,
                    new Tenants(
                            config.tenants(),
                            config.open(),
                            Map::of,
                            null,
                            new TokenTenants(Long.MAX_VALUE, () -> false, Clock.SYSTEM)),
                    pools,
                    context.getBean(RouteCompiler.class).compile(config),
                    null);
        }
    }
}
