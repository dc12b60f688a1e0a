package io.olc.app.status;

import io.micrometer.core.instrument.MeterRegistry;
import io.olc.app.status.cache.CacheSample;
import io.olc.app.status.cache.CacheSampler;
import io.olc.boot.LiveConfig;
import io.olc.model.Clock;
import io.olc.model.Priority;
import io.olc.pool.Pool;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The last five minutes, a second at a time. */
final class History {
    private static final int KEPT_SAMPLES = 300;
    private static final int MINUTE_SAMPLES = 60;
    private static final int CHARTED_TENANTS = 12;

    /**
     * @param windows by pool and priority; those that are infinite are left out
     * @param firstTokenMillis the mean of each of the busiest tenants
     * @param caches by pool, for those whose cache is known
     */
    record Sample(
            long at,
            long millis,
            long calls,
            Map<Cause, Long> unserved,
            Map<String, Integer> queued,
            Map<String, Long> windows,
            Map<String, Long> firstTokenMillis,
            Map<String, CacheSample> caches) {}

    /** @param cpu the mean share of its processors that the gateway used */
    record Minute(CallTally tally, double cpu) {}

    private record Second(CallTally tally, double cpu) {}

    private final CacheSampler caches;
    private final LiveConfig config;
    private final MeterRegistry registry;
    private final Clock clock;
    private final Deque<Sample> samples = new ArrayDeque<>();
    private final Deque<Second> seconds = new ArrayDeque<>();
    private long sampledAtNanos;

    History(CacheSampler caches, LiveConfig config, MeterRegistry registry, Clock clock) {

        this.caches = caches;
        this.config = config;
        this.registry = registry;
        this.clock = clock;
        sampledAtNanos = clock.nanos();
    }

    /** Call it every second, with the calls that ended in it. */
    synchronized void sample(CallTally tally) {
        double cpu = registry.get("process.cpu.usage").gauge().value();
        keep(seconds, MINUTE_SAMPLES, new Second(tally, Double.isNaN(cpu) ? 0 : cpu));

        Map<Cause, Long> unserved = new EnumMap<>(Cause.class);
        for (Cause cause : Cause.values()) {
            unserved.put(cause, tally.all().unserved(cause));
        }
        Map<String, Integer> queued = new HashMap<>();
        Map<String, Long> windows = new HashMap<>();
        for (Pool pool : config.get().pools().all()) {
            for (Priority priority : Priority.values()) {
                queued.merge(priority.word(), pool.scheduler().queued(priority), Integer::sum);
            }
            addWindow(windows, pool.name(), pool.scheduler().window(Priority.STANDARD));
            addWindow(windows, pool.name() + " (batch)", pool.scheduler().window(Priority.BATCH));
        }
        Map<String, Long> firstTokens = new HashMap<>();
        tally.ranked(Counts::firstTokens).stream()
                .limit(CHARTED_TENANTS)
                .forEach(tenant ->
                        firstTokens.put(tenant.getKey(), tenant.getValue().meanFirstTokenMillis()));
        long now = clock.nanos();
        long millis = Math.max(1, (now - sampledAtNanos) / 1_000_000);
        sampledAtNanos = now;
        keep(
                samples,
                KEPT_SAMPLES,
                new Sample(
                        clock.epochMillis(),
                        millis,
                        tally.all().calls(),
                        unserved,
                        queued,
                        windows,
                        firstTokens,
                        caches.sample(config.get().pools().all())));
    }

    private static void addWindow(Map<String, Long> windows, String name, double tokens) {
        // A pool with no endpoints sums to 0.
        if (Double.isFinite(tokens) && tokens > 0) {
            windows.put(name, Math.round(tokens));
        }
    }

    private static <T> void keep(Deque<T> kept, int most, T newest) {
        if (kept.size() == most) {
            kept.removeFirst();
        }
        kept.addLast(newest);
    }

    synchronized List<Sample> after(long epochMillis) {
        return samples.stream().filter(sample -> sample.at() > epochMillis).toList();
    }

    /** In the last minute; null if the pool's backends counted nothing. */
    synchronized @Nullable Double hitRate(String pool) {
        List<CacheSample> minute = samples.stream()
                .skip(Math.max(0, samples.size() - MINUTE_SAMPLES))
                .map(sample -> sample.caches().get(pool))
                .filter(Objects::nonNull)
                .toList();
        long queried = minute.stream().mapToLong(CacheSample::queriedTokens).sum();
        return queried == 0
                ? null
                : (double) minute.stream().mapToLong(CacheSample::hitTokens).sum() / (double) queried;
    }

    synchronized Minute lastMinute() {
        CallTally sum = new CallTally();
        seconds.forEach(second -> sum.add(second.tally()));
        return new Minute(sum, seconds.stream().mapToDouble(Second::cpu).sum() / MINUTE_SAMPLES);
    }
}
