package io.olc.app.status;

import io.olc.adaptive.BackendLoad;
import io.olc.model.Clock;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Notices what a health check misses: an endpoint that takes calls and answers none, or stops telling its load. */
final class EndpointWatch {
    /** After so long without a call, an endpoint gets a fresh start. */
    private static final long FORGOTTEN_NANOS = Duration.ofMinutes(1).toNanos();

    /**
     * @param unansweredMillis for how long it has had calls since it last showed any output
     * @param loadUnknownMillis since it last told its load; 0 if it never has
     */
    record Silence(long unansweredMillis, long loadUnknownMillis) {}

    private static final class Seen {
        boolean busy;
        long busyAt;
        long output;
        double generated = Double.NaN;
        long unansweredNanos;

        @Nullable
        Long loadToldAt;
    }

    private final Clock clock;
    private Map<Endpoint, Seen> seen = Map.of();
    private long sampledAt;

    EndpointWatch(Clock clock) {
        this.clock = clock;
    }

    /** @param ended since the last time */
    synchronized void sample(Collection<Pool> pools, CallTally ended) {
        long now = clock.nanos();
        Map<Endpoint, Seen> next = new HashMap<>();
        for (Pool pool : pools) {
            for (Endpoint endpoint : pool.endpoints()) {
                Seen state = seen.getOrDefault(endpoint, new Seen());
                follow(state, endpoint, pool.scheduler().outputs(endpoint), ended.at(pool, endpoint), now);
                next.put(endpoint, state);
            }
        }
        seen = next;
        sampledAt = now;
    }

    /** Adds up over calls, since callers who give up and try again keep every call young. */
    private static void follow(Seen state, Endpoint endpoint, List<Long> outputs, Counts ended, long now) {
        boolean busy = !outputs.isEmpty();
        long output = outputs.stream().mapToLong(Long::longValue).sum();
        double generated = endpoint.work().generated();
        boolean alive = ended.answered() > 0 || output > state.output || generated > state.generated;
        if (alive || (!state.busy && now - state.busyAt > FORGOTTEN_NANOS)) {
            state.unansweredNanos = 0;
        } else if (busy && state.busy) {
            state.unansweredNanos += now - state.busyAt;
        }
        state.busy = busy;
        state.busyAt = busy ? now : state.busyAt;
        state.output = output;
        state.generated = generated;
        if (!endpoint.lastLoad().equals(BackendLoad.UNKNOWN)) {
            state.loadToldAt = now;
        }
    }

    synchronized Silence of(Endpoint endpoint) {
        Seen state = seen.getOrDefault(endpoint, new Seen());
        Long toldAt = state.loadToldAt;
        return new Silence(state.unansweredNanos / 1_000_000, toldAt == null ? 0 : (sampledAt - toldAt) / 1_000_000);
    }
}
