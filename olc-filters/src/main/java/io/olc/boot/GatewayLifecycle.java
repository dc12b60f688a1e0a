package io.olc.boot;

import io.olc.call.Settlement;
import io.olc.notify.Notices;
import io.olc.notify.QuotaUse;
import io.olc.proxy.client.Drain;
import io.olc.usage.UsageLog;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.SmartLifecycle;
import reactor.core.publisher.Flux;

/** The gateway's background work. It starts before the listener opens, and stops after the last call has ended. */
final class GatewayLifecycle implements SmartLifecycle {
    private static final Duration LAST_WRITES = Duration.ofSeconds(5);

    private final LiveConfig config;
    private final PoolTasks pools;
    private final EndpointDrains drains;
    private final Stores stores;
    private final Identities identities;
    private final UsageLog usageLog;
    private final QuotaUse quotaUse;
    private final Notices notices;
    private final Settlement settlement;
    private final BackgroundTasks tasks = new BackgroundTasks();
    private volatile @Nullable PoolExchange exchange;
    private volatile boolean running;

    GatewayLifecycle(
            LiveConfig config,
            PoolTasks pools,
            EndpointDrains drains,
            Stores stores,
            Identities identities,
            UsageLog usageLog,
            QuotaUse quotaUse,
            Notices notices,
            Settlement settlement) {
        this.quotaUse = quotaUse;
        this.notices = notices;
        this.config = config;
        this.pools = pools;
        this.drains = drains;
        this.stores = stores;
        this.identities = identities;
        this.usageLog = usageLog;
        this.settlement = settlement;
    }

    @Override
    public void start() {
        stores.start(tasks);
        if (config.get().config().identity().jwt() != null) {
            stores.restoreTenants();
        }
        pools.start(tasks);
        drains.start(tasks);
        RedisStores sharing = stores.sharing();
        if (sharing != null) {
            exchange = new PoolExchange(config, sharing.link());
            exchange.start(tasks);
        }
        identities.start(tasks);
        tasks.every(Duration.ofMillis(400), "config", config.watcher()::poll);
        tasks.every(Duration.ofMillis(50), "usage-log", usageLog::flush);
        tasks.every(Duration.ofSeconds(2), "usage-log-watch", usageLog::lookForBlock);
        tasks.every(Duration.ofSeconds(1), "quota-use", quotaUse::tick);
        tasks.every(Duration.ofSeconds(1), "notify", notices::send);
        running = true;
    }

    @Override
    public void stop() {
        running = false;
        tasks.close();
        settlement.breakOffBackgroundCalls(Drain.STOPPING);
        // Calls that the closing listener cut are still ending on their event loops.
        Flux.interval(Duration.ZERO, Duration.ofMillis(10))
                .takeWhile(tick -> settlement.openCalls() > 0)
                .take(LAST_WRITES)
                .blockLast();
        if (exchange != null) {
            exchange.leave();
        }
        stores.stop();
        // A log that nobody reads must not keep the process alive.
        CompletableFuture.runAsync(usageLog::flush)
                .completeOnTimeout(null, LAST_WRITES.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        usageLog.reportUnwritten();
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return WebServerApplicationContext.START_STOP_LIFECYCLE_PHASE - 1;
    }
}
