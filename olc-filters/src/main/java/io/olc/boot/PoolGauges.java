package io.olc.boot;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.olc.adaptive.AdaptiveAmount;
import io.olc.adaptive.BackendLoad;
import io.olc.decision.Snapshot;
import io.olc.model.Priority;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.rule.RuleLimit;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;

/** The metrics of pools, their endpoints and the limits that follow them. A series goes when its subject does. */
final class PoolGauges {
    private enum Family {
        IN_FLIGHT("Calls at a pool's backends"),
        QUEUED("Calls in a pool's queue"),
        POOL_LIMIT("What a pool may send at once: calls if fixed, unanswered input tokens if adaptive"),
        POOL_WINDOW("The unanswered input tokens that an adaptive pool allows a priority"),
        ENDPOINT_UP("0 while an endpoint is ejected"),
        ENDPOINT_SIGNAL("What an endpoint last said of its load; NaN if unknown"),
        ENDPOINT_SIGNALS_STALE("1 if the last scrape of an endpoint gave no signal"),
        ADAPTIVE_LIMIT("The amount that an adaptive limit stands at");

        private final String description;

        Family(String description) {
            this.description = description;
        }
    }

    private final LiveConfig config;
    private final Map<Family, MultiGauge> gauges = new EnumMap<>(Family.class);
    private final Map<Family, List<MultiGauge.Row<?>>> rows = new EnumMap<>(Family.class);
    private List<Object> subjects = List.of();

    PoolGauges(MeterRegistry registry, LiveConfig config) {
        this.config = config;
        for (Family family : Family.values()) {
            String name = "olc." + family.name().toLowerCase(Locale.ROOT).replace('_', '.');
            gauges.put(
                    family,
                    MultiGauge.builder(name).description(family.description).register(registry));
        }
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
        gauges.forEach((family, gauge) -> gauge.register(rows.getOrDefault(family, List.of()), true));
        rows.clear();
    }

    private void addPool(Pool pool) {
        Tags tags = Tags.of("pool", pool.name());
        add(Family.IN_FLIGHT, tags, pool::inFlight);
        add(Family.POOL_LIMIT, tags, pool.scheduler()::limit);
        for (Priority priority : Priority.values()) {
            Tags ofPriority = tags.and("priority", priority.word());
            add(Family.QUEUED, ofPriority, () -> pool.scheduler().queued(priority));
            add(Family.POOL_WINDOW, ofPriority, () -> pool.scheduler().window(priority));
        }
        pool.endpoints()
                .forEach(endpoint -> addEndpoint(
                        endpoint, tags.and("endpoint", endpoint.uri().toString())));
    }

    private void addEndpoint(Endpoint endpoint, Tags tags) {
        add(Family.ENDPOINT_UP, tags, () -> endpoint.healthy() ? 1 : 0);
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

    private void add(Family family, Tags tags, Supplier<Number> value) {
        rows.computeIfAbsent(family, absent -> new ArrayList<>()).add(MultiGauge.Row.of(tags, value));
    }
}
