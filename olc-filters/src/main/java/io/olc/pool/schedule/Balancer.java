package io.olc.pool.schedule;

import io.olc.model.Priority;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.place.PoolDemand;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the endpoint at which a call does the least harm: the tokens to read there, its own included, times the calls
 * that this holds up.
 */
final class Balancer<E> {
    private static final int FAILING_AFTER = 3;
    private static final long FAILING_TRIAL_NANOS = 1_000_000_000;
    // Of the hashes that the endpoints' cache models remember.
    private static final int POOLS_HASHES = 65_536;
    private static final int LEAST_HASHES = 4_096;

    private final Predicate<E> open;
    private Map<E, EndpointState<E>> byEndpoint = Map.of();
    private List<EndpointState<E>> endpointStates = List.of();
    private long picks;
    private WaitReason objection = WaitReason.BACKEND_QUEUE;

    Balancer(Predicate<E> open) {
        this.open = open;
    }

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
        endpointStates.forEach(state -> state.cache.bound(Math.max(LEAST_HASHES, POOLS_HASHES / next.size())));
    }

    boolean hasUntried(ScheduledCall<E> call) {
        for (EndpointState<E> state : endpointStates) {
            if (mayTry(call, state)) {
                return true;
            }
        }
        return false;
    }

    /** Whether it is healthy, and takes new calls. */
    boolean works(EndpointState<E> state) {
        return state.healthy && open.test(state.endpoint);
    }

    List<PoolDemand.EndpointLoad> loads(QueueConfig.Concurrency concurrency) {
        return endpointStates.stream()
                .map(state -> new PoolDemand.EndpointLoad(state.busy(concurrency), works(state) && !state.queues))
                .toList();
    }

    /** Whether an endpoint works that cannot serve this call, and so may have room for another. */
    boolean restricts(ScheduledCall<E> call) {
        for (EndpointState<E> state : endpointStates) {
            if (works(state) && !call.reach.includes(state.endpoint)) {
                return true;
            }
        }
        return false;
    }

    private boolean mayTry(ScheduledCall<E> call, EndpointState<E> state) {
        return (!call.needsHealthy || (state.healthy && call.reach.knows(state.endpoint)))
                && open.test(state.endpoint)
                && !call.tried.contains(state)
                && call.reach.includes(state.endpoint);
    }

    /** Why {@link #choose} last found no room. */
    WaitReason objection() {
        return objection;
    }

    /**
     * Null if no endpoint that the call may use has room for this priority. While any has, a conversation may also go to
     * its place in the cache of one that has not: reading it anew costs far more, and waiting would block the queue.
     */
    @Nullable
    EndpointState<E> choose(ScheduledCall<E> call, QueueConfig.Concurrency concurrency, Priority priority, long now) {
        boolean anyHealthy = false;
        boolean anySound = false;
        for (EndpointState<E> state : endpointStates) {
            if (state.healthy && mayTry(call, state)) {
                anyHealthy = true;
                anySound |= state.failures < FAILING_AFTER;
            }
        }
        EndpointState<E> best = null;
        double bestCost = 0;
        boolean room = false;
        for (EndpointState<E> state : endpointStates) {
            if (!mayTry(call, state) || (anyHealthy && !state.healthy) || (anySound && hasHadItsTrial(state, now))) {
                continue;
            }
            WaitReason against = state.objection(concurrency, call, priority, now);
            room |= against == null;
            objection = against == null ? objection : against;
            if (against == null || (against != WaitReason.CONCURRENCY && state.equals(call.home))) {
                double cost = endpointStates.size() == 1 || state.equals(call.home) ? 0 : cost(call, state);
                if (best == null || cost < bestCost || (cost == bestCost && state.lastPick < best.lastPick)) {
                    best = state;
                    bestCost = cost;
                }
            }
        }
        return room ? best : null;
    }

    void send(ScheduledCall<E> call, EndpointState<E> state, boolean owed, long now) {
        if (call.affinity.session() != 0) {
            endpointStates.forEach(other -> other.cache.forgetSession(call.affinity.session()));
        }
        state.lastPick = ++picks;
        state.lastPickAt = now;
        state.send(call, owed, now);
    }

    static <E> double cost(ScheduledCall<E> call, EndpointState<E> state) {
        long cached = state.match(call).cachedTokens();

        long fresh = state.cache.hasSession(call.affinity.session()) ? 0 : call.job.inputTokens() - cached;
        return (1.0 + state.unanswered.allTokens(Priority.BATCH) + fresh) * (state.calls() + 1);
    }

    /** An endpoint that fails at once always looks idle, so it gets no more than an even share. */
    private boolean hasHadItsTrial(EndpointState<E> state, long now) {
        return state.failures >= FAILING_AFTER
                && picks - state.lastPick < endpointStates.size() - 1
                && now - state.lastPickAt < FAILING_TRIAL_NANOS;
    }
}
