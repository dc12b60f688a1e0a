package io.olc.pool.schedule;

import io.olc.model.Priority;
import io.olc.model.QueueConfig;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Chooses the endpoint with the least outstanding work, less what its cache would save. */
final class Balancer<E> {
    /** The load bound: a warm endpoint may have this many tokens more work for each token that it saves. */
    private static final double WORK_PER_SAVED_TOKEN = 4;
    /** A session also stays through this much imbalance, however short its prompt. */
    private static final double SESSION_WORK = 1_000;
    /** Caches are guessed at, so this part of a known prefix still counts as work. */
    private static final double CACHE_DOUBT = 0.1;

    private static final int FAILING_AFTER = 3;
    private static final long FAILING_TRIAL_NANOS = 1_000_000_000;

    private Map<E, Station<E>> byEndpoint = Map.of();
    private List<Station<E>> stations = List.of();
    private long picks;

    List<Station<E>> stations() {
        return stations;
    }

    @Nullable
    Station<E> station(E endpoint) {
        return byEndpoint.get(endpoint);
    }

    void setEndpoints(List<E> endpoints, Function<E, Occupancy> occupancy, long now) {
        Map<E, Station<E>> next = new LinkedHashMap<>();
        for (E endpoint : endpoints) {
            Station<E> known = byEndpoint.get(endpoint);
            next.put(endpoint, known == null ? new Station<>(endpoint, occupancy.apply(endpoint), now) : known);
        }
        byEndpoint = next;
        stations = List.copyOf(next.values());
    }

    boolean hasUntried(Entry<E> entry) {
        return !entry.tried.containsAll(stations);
    }

    /** Null if no endpoint that the call may use has room for this priority. */
    @Nullable
    Station<E> choose(Entry<E> entry, QueueConfig.Concurrency concurrency, Priority priority, long now) {
        Station<E> best = null;
        double bestCost = 0;
        boolean anyHealthy = false;
        boolean anySound = false;
        for (Station<E> station : stations) {
            if (station.healthy && !entry.tried.contains(station)) {
                anyHealthy = true;
                anySound |= station.failures < FAILING_AFTER;
            }
        }
        for (Station<E> station : stations) {
            if (entry.tried.contains(station)
                    || (anyHealthy && !station.healthy)
                    || (anySound && hasHadItsTrial(station, now))
                    || !station.admits(concurrency, priority, now)) {
                continue;
            }
            double cost = station.work() - saving(station, entry);
            if (best == null || cost < bestCost || (cost == bestCost && station.lastPick < best.lastPick)) {
                best = station;
                bestCost = cost;
            }
        }
        return best;
    }

    void send(Entry<E> entry, Station<E> station, long now) {
        double cached = 0;
        Affinity affinity = entry.affinity;
        if (affinity != null) {
            cached = (1 - CACHE_DOUBT) * station.warmth.share(affinity);
            stations.forEach(other -> other.warmth.forget(affinity.session()));
            station.warmth.remember(affinity);
        }
        entry.freshTokens = Math.max(1, Math.round(entry.job.inputTokens() * (1 - cached)));
        station.lastPick = ++picks;
        station.lastPickAt = now;
        station.send(entry, now);
    }

    /** An endpoint that fails at once always looks idle, so it gets no more than an even share. */
    private boolean hasHadItsTrial(Station<E> station, long now) {
        return station.failures >= FAILING_AFTER
                && picks - station.lastPick < stations.size() - 1
                && now - station.lastPickAt < FAILING_TRIAL_NANOS;
    }

    private double saving(Station<E> station, Entry<E> entry) {
        Affinity affinity = entry.affinity;
        if (affinity == null) {
            return 0;
        }
        return WORK_PER_SAVED_TOKEN * station.warmth.share(affinity) * entry.job.inputTokens()
                + (station.warmth.holds(affinity.session()) ? SESSION_WORK : 0);
    }
}
