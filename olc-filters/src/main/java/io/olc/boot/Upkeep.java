package io.olc.boot;

import io.olc.filter.Settlement;
import io.olc.limit.local.LocalLimitStore;
import io.olc.pool.ModelLister;
import io.olc.pool.Pool;
import io.olc.pool.schedule.PoolScheduler;
import io.olc.state.StateDirectory;
import io.olc.usage.UsageLog;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.SmartLifecycle;
import reactor.core.publisher.Flux;

/** The gateway's background work. It starts before the listener opens, and stops after the last call has ended. */
final class Upkeep implements SmartLifecycle {
    private static final Duration LAST_WRITES = Duration.ofSeconds(5);

    private final LiveConfig config;
    private final ModelLister lister;
    private final LocalLimitStore limits;
    private final StateDirectory state;
    private final UsageLog usageLog;
    private final Settlement settlement;
    private final Chores chores = new Chores();
    private volatile boolean running;

    Upkeep(
            LiveConfig config,
            ModelLister lister,
            LocalLimitStore limits,
            StateDirectory state,
            UsageLog usageLog,
            Settlement settlement) {
        this.config = config;
        this.lister = lister;
        this.limits = limits;
        this.state = state;
        this.usageLog = usageLog;
        this.settlement = settlement;
    }

    @Override
    public void start() {
        learnModels(pool -> true);
        chores.every(
                PoolScheduler.TICK,
                "queues",
                () -> config.get()
                        .pools()
                        .all()
                        .forEach(pool -> pool.scheduler().tick()));
        chores.every(Duration.ofMillis(400), "config", config.watcher()::poll);
        chores.every(Duration.ofMillis(400), "state", state::save);
        chores.every(Duration.ofSeconds(10), "sweep", limits::sweep);
        chores.every(Duration.ofMillis(50), "usage-log", usageLog::flush);
        chores.every(Duration.ofSeconds(15), "models", () -> learnModels(pool -> true));
        chores.every(
                Duration.ofSeconds(1),
                "new-models",
                () -> learnModels(pool -> pool.models().isEmpty()));
        running = true;
    }

    private void learnModels(Predicate<Pool> which) {
        Flux.fromIterable(config.get().pools().all())
                .filter(which)
                .flatMap(lister::refresh)
                .blockLast();
    }

    @Override
    public void stop() {
        running = false;
        chores.close();
        // Calls that the closing listener cut are still ending on their event loops.
        Flux.interval(Duration.ZERO, Duration.ofMillis(10))
                .takeWhile(tick -> settlement.openCalls() > 0)
                .take(LAST_WRITES)
                .blockLast();
        state.save();
        // A log that nobody reads must not keep the process alive.
        CompletableFuture.runAsync(usageLog::flush)
                .completeOnTimeout(null, LAST_WRITES.toMillis(), TimeUnit.MILLISECONDS)
                .join();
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
