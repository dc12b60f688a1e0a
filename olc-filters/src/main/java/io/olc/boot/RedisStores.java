package io.olc.boot;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.olc.limit.redis.RedisLimitStore;
import io.olc.model.Clock;
import io.olc.model.settings.RedisConfig;
import io.olc.redis.RedisLink;
import io.olc.session.history.FallbackHistoryStore;
import io.olc.session.history.Histories;
import io.olc.session.history.RedisHistoryStore;
import io.olc.tenant.FleetSecret;
import io.olc.usage.RedisUsageTotals;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;

/** What a gateway with Redis has besides: the link, the shared store, and their upkeep. */
public final class RedisStores {
    private static final Duration LAST_BATCHES = Duration.ofSeconds(3);
    private static final Logger log = LoggerFactory.getLogger(RedisStores.class);

    private final RedisLink link;
    private final RedisLimitStore limits;
    private final RedisHistoryStore history;
    private final FallbackHistoryStore historyCopies;
    private final Histories histories;
    private final SharedSecret secret;

    RedisStores(RedisConfig config, FleetSecret fleetSecret, MeterRegistry registry, long historyMemoryBytes) {
        link = new RedisLink(config);
        secret = new SharedSecret(fleetSecret, link);
        limits = new RedisLimitStore(link, config);
        history = new RedisHistoryStore(link);
        // Turns are dated by Redis, or a replica whose clock is ahead would evict what the others have just stored.
        Clock clock = link.clock();
        historyCopies = new FallbackHistoryStore(history, clock, historyMemoryBytes);
        histories = new Histories(history, historyCopies, clock);
        Gauge.builder("olc.replicas", link::replicas)
                .description("Replicas that share Redis, as last known")
                .register(registry);
    }

    public RedisLink link() {
        return link;
    }

    public RedisLimitStore limits() {
        return limits;
    }

    Histories histories() {
        return histories;
    }

    void start(BackgroundTasks tasks) {
        link.start();
        secret.sync().block();
        tasks.every(SharedSecret.SYNC_EVERY, "secret", () -> secret.sync().block());
        tasks.every(RedisHistoryStore.TICK, "history-leases", history::tick);
        tasks.every(
                Duration.ofSeconds(1),
                "history-copies",
                () -> historyCopies.writeBack().block());
        tasks.every(RedisLimitStore.TICK, "redis", limits::tick);
        tasks.every(Duration.ofSeconds(10), "redis-sweep", limits.table()::sweep);
    }

    /** Gives the last settlements a moment to reach Redis. */
    void flush(List<RedisUsageTotals> totals) {
        BooleanSupplier caughtUp = () -> limits.caughtUp()
                && totals.stream().allMatch(each -> each.sums().caughtUp());
        Flux.interval(Duration.ZERO, Duration.ofMillis(10))
                .doOnNext(tick -> limits.tick())
                .doOnNext(tick -> totals.forEach(RedisUsageTotals::tick))
                .takeUntil(tick -> caughtUp.getAsBoolean())
                .take(LAST_BATCHES)
                .blockLast();
        if (!caughtUp.getAsBoolean()) {
            log.error("Redis is away, so what was used since it went is in the usage log but in no shared counter");
        }
    }
}
