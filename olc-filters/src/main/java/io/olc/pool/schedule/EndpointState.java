package io.olc.pool.schedule;

import io.olc.model.Priority;
import io.olc.model.settings.QueueConfig;
import java.util.LinkedHashSet;
import java.util.Set;

/** One endpoint, and the calls that this replica has there. */
final class EndpointState<E> {
    // Next to a prompt token still to be read, what a running call and each token of its context weigh.
    private static final double CALL_WORK = 100;
    private static final double CONTEXT_WORK = 0.05;

    final E endpoint;
    final Occupancy occupancy;
    final Set<ScheduledCall<E>> running = new LinkedHashSet<>();
    final UnansweredCalls unansweredCalls = new UnansweredCalls();
    final LoadPressures signals;
    final ControlLaw law;
    final PrefixIndex prefixIndex = new PrefixIndex();

    boolean healthy = true;
    /** Calls in a row that ended with no answer. */
    int failures;

    long lastPick;
    long lastPickAt;

    private long contextTokens;
    private double meanCallNanos;

    EndpointState(E endpoint, Occupancy occupancy, long now) {
        this.occupancy = occupancy;
        this.endpoint = endpoint;
        signals = new LoadPressures(unansweredCalls, running, now);
        law = new ControlLaw(unansweredCalls, signals, now);
    }

    double work() {
        return unansweredCalls.tokens() + CALL_WORK * running.size() + CONTEXT_WORK * contextTokens;
    }

    boolean admits(QueueConfig.Concurrency concurrency, Priority priority, long now) {
        if (concurrency instanceof QueueConfig.Fixed fixed) {
            return occupancy.calls() < fixed.calls();
        }
        return concurrency instanceof QueueConfig.Unlimited || running.isEmpty() || law.admits(priority, now);
    }

    /** How long a call would have waited for the calls here that a queue would have held back. */
    double backlogNanos(QueueConfig.Concurrency concurrency) {
        return concurrency instanceof QueueConfig.Fixed fixed
                ? (running.size() + 1 - fixed.calls()) * meanCallNanos / fixed.calls()
                : signals.waitNanos();
    }

    void send(ScheduledCall<E> entry, long now) {
        entry.endpointState = this;
        entry.sentAt = now;
        running.add(entry);
        contextTokens += entry.job.inputTokens();
        unansweredCalls.add(entry);
        law.sent(entry, now);
    }

    void firstToken(ScheduledCall<E> entry, long now) {
        failures = 0;
        signals.firstToken(entry, now);
    }

    void release(ScheduledCall<E> entry, boolean completed, long outputTokens, long now) {
        if (completed) {
            failures = 0;
            meanCallNanos += (meanCallNanos == 0 ? 1 : 0.05) * ((double) (now - entry.sentAt) - meanCallNanos);
            if (entry.output == 0) {
                signals.completed(entry, outputTokens, now);
            }
        } else if (entry.output == 0) {
            failures++;
        }
        entry.endpointState = null;
        running.remove(entry);
        occupancy.leave();
        contextTokens -= entry.job.inputTokens();
        unansweredCalls.remove(entry);
    }
}
