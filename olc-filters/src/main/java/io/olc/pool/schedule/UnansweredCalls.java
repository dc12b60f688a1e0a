package io.olc.pool.schedule;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The calls sent to one endpoint that it has not begun to answer, oldest first. Backends start calls in order of
 * arrival, so an answer to one call vouches for all that were sent before it.
 */
final class UnansweredCalls {
    /** A call sent this shortly before a scrape may not have reached the backend's gauges. */
    private static final long TRANSIT_NANOS = 150_000_000;

    private final Set<ScheduledCall<?>> calls = new LinkedHashSet<>();
    private long tokens;

    long tokens() {
        return tokens;
    }

    int size() {
        return calls.size();
    }

    void add(ScheduledCall<?> entry) {
        calls.add(entry);
        tokens += entry.freshTokens;
    }

    void remove(ScheduledCall<?> entry) {
        if (calls.remove(entry)) {
            tokens -= entry.freshTokens;
        }
    }

    /** Returns the tokens that this answers; 0 if a later call has vouched for it already. */
    long answer(ScheduledCall<?> entry) {
        long before = tokens;
        while (calls.contains(entry)) {
            remove(calls.iterator().next());
        }
        return before - tokens;
    }

    /** All but the newest {@code waiting} calls have started. A stream is left to show that by its first token. */
    void reconcile(double waiting, long askedAt) {
        int arrived = 0;
        for (ScheduledCall<?> entry : calls) {
            if (askedAt - entry.sentAt < TRANSIT_NANOS) {
                break;
            }
            arrived++;
        }
        for (Iterator<ScheduledCall<?>> oldest = calls.iterator(); arrived > waiting; arrived--) {
            ScheduledCall<?> entry = oldest.next();
            if (entry.job.stream()) {
                return;
            }
            oldest.remove();
            tokens -= entry.freshTokens;
        }
    }

    @Nullable
    ScheduledCall<?> oldestStream() {
        for (ScheduledCall<?> entry : calls) {
            if (entry.job.stream()) {
                return entry;
            }
        }
        return null;
    }
}
