package io.olc.boot;

import io.olc.config.ConfigException;
import io.olc.config.ConfigReader;
import io.olc.config.ConfigSource;
import io.olc.config.Problem;
import io.olc.config.source.ConfigWatcher;
import io.olc.decision.Snapshot;
import io.olc.model.Clock;
import io.olc.model.settings.GatewayConfig;
import io.olc.pool.Discovery;
import io.olc.pool.Pools;
import io.olc.rule.RuleSet;
import io.olc.tenant.Tenants;
import io.olc.usage.UsageLog;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.route.Route;

/** The configuration in force. A new one is checked whole before anything changes, then swapped in at once. */
public final class LiveConfig implements Supplier<Snapshot> {
    private final RouteCompiler routeCompiler;
    private final UsageLog usageLog;
    private final Stores stores;
    private final Discovery discovery;
    private final Identities identities;
    private final Clock clock;
    private final ConfigWatcher watcher;
    private final List<Consumer<Snapshot>> listeners = new CopyOnWriteArrayList<>();
    private volatile Snapshot snapshot;

    public LiveConfig(
            ConfigSource source,
            ConfigReader reader,
            GatewayConfig initial,
            RouteCompiler routeCompiler,
            UsageLog usageLog,
            Stores stores,
            Discovery discovery,
            Identities identities,
            Clock clock) {
        this.stores = stores;
        this.discovery = discovery;
        this.identities = identities;
        this.clock = clock;
        this.routeCompiler = routeCompiler;
        this.usageLog = usageLog;
        checkUsageLog(initial);
        this.snapshot = compile(initial, Pools.NONE, null);
        this.watcher = new ConfigWatcher(source, reader, initial, this::apply);
    }

    @Override
    public Snapshot get() {
        return snapshot;
    }

    public ConfigWatcher watcher() {
        return watcher;
    }

    /** The listener is called after each reload, on the thread that polls. */
    public void onReload(Consumer<Snapshot> listener) {
        listeners.add(listener);
    }

    private void apply(GatewayConfig config) {
        // A log that has begun to fail must not hold up other changes, such as a revocation.
        if (!config.usageLog().equals(snapshot.config().usageLog())) {
            checkUsageLog(config);
        }
        snapshot = compile(config, snapshot.pools(), snapshot.rules());
        listeners.forEach(listener -> listener.accept(snapshot));
    }

    private Snapshot compile(GatewayConfig config, Pools pools, @Nullable RuleSet rules) {
        List<Route> routes = routeCompiler.compile(config);

        Supplier<Tenants> tenants = identities.prepare(config);
        stores.prepare(config);
        usageLog.writeTo(config.usageLog());
        discovery.learnNew(config.pools());
        return Snapshot.of(
                config,
                tenants.get(),
                pools.reconfigure(config.pools(), config.mode(), discovery, clock),
                routes,
                rules);
    }

    private static void checkUsageLog(GatewayConfig config) {
        try {
            UsageLog.check(config.usageLog());
        } catch (IOException e) {
            throw new ConfigException(List.of(new Problem(config.source(), 0, "cannot write usage-log: " + e)));
        }
    }
}
