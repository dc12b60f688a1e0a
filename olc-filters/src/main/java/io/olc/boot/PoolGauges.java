package io.olc.boot;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.olc.adaptive.AdaptiveAmount;
import io.olc.adaptive.BackendLoad;
import io.olc.decision.Snapshot;
import io.olc.model.Priority;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.pool.cache.CacheStatus;
import io.olc.pool.schedule.WaitReason;
import io.olc.rule.RuleLimit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.function.ToDoubleFunction;

/** The metrics of pools, their endpoints and the limits that follow them. A series goes when its subject does. */
final class PoolGauges {
    private static final String COUNTER_SUFFIX = ".total";

    private enum Family {
        IN_FLIGHT("Calls at a pool's backends"),
        QUEUED("Calls in a pool's queue"),
        WAITING_FOR_TURN("Calls whose conversation waits for a place in a pool's prefix cache"),
        WAITS_TOTAL("Calls that a pool held back, by what first held them"),
        TAKEN_BACK_TOTAL("Calls taken back from a backend to make room for a higher priority"),
        POOL_LIMIT("What a pool may send at once: calls if fixed, unanswered input tokens if adaptive"),
        POOL_DEMAND("The endpoints that a pool's load needs, queued and shed calls included"),
        POOL_WINDOW("The unanswered input tokens that an adaptive pool allows a priority"),
        ENDPOINT_UP("0 while an endpoint is ejected or asleep"),
        ENDPOINT_DRAINED("1 while an endpoint is drained"),
        ENDPOINT_SIGNAL("What an endpoint last said of its load; NaN if unknown"),
        ENDPOINT_SIGNALS_STALE("1 if the last scrape of an endpoint gave no signal"),
        ENDPOINT_CACHE_TOKENS("The size of an endpoint's prefix cache; 0 if it is off, NaN if unknown"),
        ENDPOINT_CACHE_QUERIED_TOKENS_TOTAL("Prompt tokens that an endpoint says it looked up; NaN if unknown"),
        ENDPOINT_CACHE_HIT_TOKENS_TOTAL("Prompt tokens that an endpoint says it found cached; NaN if unknown"),
        ENDPOINT_CONVERSATIONS("Conversations in an endpoint's prefix cache; NaN if its size is unknown"),
        ADAPTIVE_LIMIT("The amount that an adaptive limit stands at");

        private final String description;

        Family(String description) {
            this.description = description;
        }
    }

    private record Series(Family family, Tags tags) {}

    private final MeterRegistry registry;
    private final LiveConfig config;
    private final CacheReadings caches;
    private final Map<Series, Meter> meters = new HashMap<>();
    /** A meter looks its value up here, so that it stays registered while a reload replaces its subject. */
    private volatile Map<Series, DoubleSupplier> values = Map.of();

    private Map<Series, DoubleSupplier> nextValues = new HashMap<>();
    private List<Object> subjects = List.of();

    PoolGauges(MeterRegistry registry, LiveConfig config, CacheReadings caches) {
        this.registry = registry;
        this.config = config;
        this.caches = caches;
        follow();
        config.onReload(snapshot -> follow());
    }

    /** Call it whenever the endpoints may have changed. */
    synchronized void follow() {
        Snapshot snapshot = config.get();
        List<Object> now = new ArrayList<>(snapshot.rules().adaptiveLimits());
        snapshot.pools().all().forEach(pool -> now.addAll(List.of(pool, pool.endpoints())));
        if (now.equals(subjects)) {
            return;
        }
        subjects = now;
        snapshot.pools().all().forEach(this::addPool);
        snapshot.rules().adaptiveLimits().forEach(this::addLimit);
        meters.forEach((series, meter) -> {
            if (!nextValues.containsKey(series)) {
                registry.remove(meter);
            }
        });
        meters.keySet().retainAll(nextValues.keySet());
        values = nextValues;
        nextValues = new HashMap<>();
        values.keySet().forEach(series -> meters.computeIfAbsent(series, this::register));
    }

    private void addPool(Pool pool) {
        Tags tags = Tags.of("pool", pool.name());
        add(Family.IN_FLIGHT, tags, pool::inFlight);
        add(Family.POOL_LIMIT, tags, pool.scheduler()::limit);
        add(Family.POOL_DEMAND, tags, pool.scheduler()::demand);
        add(Family.WAITING_FOR_TURN, tags, pool.scheduler()::waitingForTurn);
        add(Family.TAKEN_BACK_TOTAL, tags, () -> (double) pool.scheduler().takenBack());
        for (WaitReason reason : WaitReason.values()) {
            add(Family.WAITS_TOTAL, tags.and("reason", reason.word()), () ->
                    (double) pool.scheduler().waits(reason));
        }
        for (Priority priority : Priority.values()) {
            Tags ofPriority = tags.and("priority", priority.word());
            add(Family.QUEUED, ofPriority, () -> pool.scheduler().queued(priority));
            add(Family.POOL_WINDOW, ofPriority, () -> pool.scheduler().window(priority));
        }
        for (Endpoint endpoint : pool.endpoints()) {
            Tags ofEndpoint = tags.and("endpoint", endpoint.uri().toString());
            addEndpoint(endpoint, ofEndpoint);
            addCache(pool, endpoint, ofEndpoint);
        }
    }

    private void addCache(Pool pool, Endpoint endpoint, Tags tags) {
        add(
                Family.ENDPOINT_CACHE_QUERIED_TOKENS_TOTAL,
                tags,
                () -> endpoint.lastCache().queriedTokens());
        add(
                Family.ENDPOINT_CACHE_HIT_TOKENS_TOTAL,
                tags,
                () -> endpoint.lastCache().hitTokens());
        add(Family.ENDPOINT_CACHE_TOKENS, tags, () -> caches.of(pool, endpoint).capacityTokens());
        add(Family.ENDPOINT_CONVERSATIONS, tags, () -> {
            CacheStatus cache = caches.of(pool, endpoint);
            // With no size, the model evicts nothing.
            return Double.isNaN(cache.capacityTokens()) ? Double.NaN : cache.conversations();
        });
    }

    private void addEndpoint(Endpoint endpoint, Tags tags) {
        add(Family.ENDPOINT_UP, tags, () -> endpoint.healthy() && !endpoint.asleep() ? 1 : 0);
        add(Family.ENDPOINT_DRAINED, tags, () -> endpoint.drained() ? 1 : 0);
        add(Family.ENDPOINT_SIGNALS_STALE, tags, () -> endpoint.lastLoad().equals(BackendLoad.UNKNOWN) ? 1 : 0);
        add(
                Family.ENDPOINT_SIGNAL,
                tags.and("signal", "waiting"),
                () -> endpoint.lastLoad().waiting());
        add(
                Family.ENDPOINT_SIGNAL,
                tags.and("signal", "running"),
                () -> endpoint.lastLoad().running());
        add(
                Family.ENDPOINT_SIGNAL,
                tags.and("signal", "kv-usage"),
                () -> endpoint.lastLoad().kvUsage());
    }

    private void addLimit(RuleLimit limit) {
        AdaptiveAmount adaptive = limit.adaptive();
        if (adaptive != null) {
            Tags tags = Tags.of(
                    "rule",
                    limit.configured().owner().rule(),
                    "limit",
                    limit.configured().name());
            add(Family.ADAPTIVE_LIMIT, tags, adaptive::amount);
        }
    }

    private void add(Family family, Tags tags, DoubleSupplier value) {
        nextValues.put(new Series(family, tags), value);
    }

    private Meter register(Series series) {
        String name = "olc." + series.family.name().toLowerCase(Locale.ROOT).replace('_', '.');
        ToDoubleFunction<PoolGauges> value =
                gauges -> gauges.values.getOrDefault(series, () -> Double.NaN).getAsDouble();
        return name.endsWith(COUNTER_SUFFIX)
                ? FunctionCounter.builder(name.substring(0, name.length() - COUNTER_SUFFIX.length()), this, value)
                        .description(series.family.description)
                        .tags(series.tags)
                        .register(registry)
                : Gauge.builder(name, this, value)
                        .description(series.family.description)
                        .tags(series.tags)
                        .register(registry);
    }
}
