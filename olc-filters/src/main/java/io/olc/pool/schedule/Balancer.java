package io.olc.pool.schedule;

import io.olc.model.Priority;
import io.olc.model.settings.QueueConfig;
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

    private Map<E, EndpointState<E>> byEndpoint = Map.of();
    private List<EndpointState<E>> endpointStates = List.of();
    private long picks;

    List<EndpointState<E>> endpointStates() {
        return endpointStates;
    }

    @Nullable
    EndpointState<E> endpointState(E endpoint) {
        return byEndpoint.get(endpoint);
    }

    void setEndpoints(List<E> endpoints, Function<E, Occupancy> occupancy, long now) {
        Map<E, EndpointState<E>> next = new LinkedHashMap<>();
        for (E endpoint : endpoints) {
            EndpointState<E> known = byEndpoint.get(endpoint);
            next.put(endpoint, known == null ? new EndpointState<>(endpoint, occupancy.apply(endpoint), now) : known);
        }
        byEndpoint = next;
        endpointStates = List.copyOf(next.values());
    }

    boolean hasUntried(ScheduledCall<E> entry) {
        return !entry.tried.containsAll(endpointStates);
    }

    /** Null if no endpoint that the call may use has room for this priority. */
    @Nullable
    EndpointState<E> choose(ScheduledCall<E> entry, QueueConfig.Concurrency concurrency, Priority priority, long now) {
        EndpointState<E> best = null;
        double bestCost = 0;
        boolean anyHealthy = false;
        boolean anySound = false;
        for (EndpointState<E> endpointState : endpointStates) {
            if (endpointState.healthy && !entry.tried.contains(endpointState)) {
                anyHealthy = true;
                anySound |= endpointState.failures < FAILING_AFTER;
            }
        }
        for (EndpointState<E> endpointState : endpointStates) {
            if (entry.tried.contains(endpointState)
                    || (anyHealthy && !endpointState.healthy)
                    || (anySound && hasHadItsTrial(endpointState, now))
                    || !endpointState.admits(concurrency, priority, now)) {
                continue;
            }
            double cost = endpointState.work() - saving(endpointState, entry);
            if (best == null || cost < bestCost || (cost == bestCost && endpointState.lastPick < best.lastPick)) {
                best = endpointState;
                bestCost = cost;
            }
        }
        return best;
    }

    void send(ScheduledCall<E> entry, EndpointState<E> endpointState, long now) {
        double cached = 0;
        Affinity affinity = entry.affinity;
        if (affinity != null) {
            cached = (1 - CACHE_DOUBT) * endpointState.prefixIndex.share(affinity);
            endpointStates.forEach(other -> other.prefixIndex.forget(affinity.session()));
            endpointState.prefixIndex.remember(affinity);
        }
        entry.freshTokens = Math.max(1, Math.round(entry.job.inputTokens() * (1 - cached)));
        endpointState.lastPick = ++picks;
        endpointState.lastPickAt = now;
        endpointState.send(entry, now);
    }

    /** An endpoint that fails at once always looks idle, so it gets no more than an even share. */
    private boolean hasHadItsTrial(EndpointState<E> endpointState, long now) {
        return endpointState.failures >= FAILING_AFTER
                && picks - endpointState.lastPick < endpointStates.size() - 1
                && now - endpointState.lastPickAt < FAILING_TRIAL_NANOS;
    }

    private double saving(EndpointState<E> endpointState, ScheduledCall<E> entry) {
        Affinity affinity = entry.affinity;
        if (affinity == null) {
            return 0;
        }
        return WORK_PER_SAVED_TOKEN * endpointState.prefixIndex.share(affinity) * entry.job.inputTokens()
                + (endpointState.prefixIndex.holds(affinity.session()) ? SESSION_WORK : 0);
    }
}
