package io.olc.boot;

import io.olc.adaptive.Collector;
import io.olc.decision.Snapshot;
import io.olc.model.Clock;
import io.olc.pool.Discovery;
import io.olc.pool.ModelLister;
import io.olc.pool.Pool;
import io.olc.pool.PoolWatcher;
import io.olc.pool.Prober;
import io.olc.pool.schedule.PoolScheduler;
import java.time.Duration;
import java.util.function.Predicate;
import org.springframework.beans.factory.ObjectProvider;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The background work that keeps the pools' queues moving, and their endpoints, load and models known. */
final class PoolTasks {
    private final LiveConfig config;
    private final ModelLister lister;
    private final Discovery discovery;
    private final PoolGauges gauges;
    private final PoolWatcher watcher;
    private final Clock clock;

    PoolTasks(
            LiveConfig config,
            ModelLister lister,
            Discovery discovery,
            PoolGauges gauges,
            Prober prober,
            ObjectProvider<Collector> collectors,
            Clock clock) {
        this.config = config;
        this.lister = lister;
        this.discovery = discovery;
        this.gauges = gauges;
        this.watcher = new PoolWatcher(prober, collectors.orderedStream().toList(), clock);
        this.clock = clock;
        config.onReload(snapshot -> learnModels(pool -> true).subscribe());
    }

    void start(BackgroundTasks tasks) {
        learnModels(pool -> true).block();
        tasks.every(PoolScheduler.TICK, "queues", () -> config.get().pools().tick());
        tasks.every(PoolScheduler.TICK, "signals", this::watch);
        tasks.every(Discovery.EVERY, "discovery", this::rediscover);
        tasks.every(
                Duration.ofSeconds(15),
                "models",
                () -> learnModels(pool -> true).block());
        tasks.every(
                Duration.ofSeconds(1),
                "new-models",
                () -> learnModels(Pool::modelsInDoubt).block());
    }

    private void watch() {
        Snapshot snapshot = config.get();
        watcher.tick(snapshot.pools(), snapshot.rules().scrapedPools());
        snapshot.rules().tick(clock.nanos());
    }

    private void rediscover() {
        discovery.refresh(config.get().config().pools());
        config.get().pools().all().forEach(pool -> pool.follow(discovery));
        gauges.follow();
    }

    private Mono<Void> learnModels(Predicate<Pool> which) {
        return Flux.fromIterable(config.get().pools().all())
                .filter(which)
                .flatMap(lister::refresh)
                .then();
    }
}
