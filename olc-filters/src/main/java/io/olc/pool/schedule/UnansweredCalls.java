package io.olc.pool.schedule;

import io.olc.adaptive.RecentMean;
import io.olc.model.Priority;
import io.olc.pool.schedule.estimate.Horizon;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * The calls sent to one endpoint that it has not begun to answer, oldest first, and the pace at which it gets through
 * them. Backends start calls in order of arrival, so an answer to one call vouches for all that were sent before it.
 */
final class UnansweredCalls<E> {
    /** A call sent this shortly before a scrape may not have reached the backend's gauges. */
    private static final long TRANSIT_NANOS = PoolScheduler.SCRAPE_EVERY.toNanos() / 2;

    private final Set<ScheduledCall<E>> calls = new LinkedHashSet<>();
    private final Map<Priority, Long> tokens = new EnumMap<>(Priority.class);

    // For each piece of news: the time since the last, the tokens that it answered, and how old it was.
    private final RecentMean turnNanos = new RecentMean();
    private final RecentMean turnTokens = new RecentMean();
    private final RecentMean lagNanos = new RecentMean();
    private long turnBeganAt;
    private long firstSince;
    private long answeredTokens;
    /** By priority, each with those above it. */
    private long[] tokensElsewhere = new long[Priority.values().length];

    Collection<ScheduledCall<E>> calls() {
        return calls;
    }

    /** Of this priority and those above it. */
    long tokens(Priority lowest) {
        long sum = 0;
        for (Map.Entry<Priority, Long> entry : tokens.entrySet()) {
            sum += entry.getKey().compareTo(lowest) <= 0 ? entry.getValue() : 0;
        }
        return sum;
    }

    void add(ScheduledCall<E> call, long now) {
        turnBeganAt = idle() ? now : turnBeganAt;
        firstSince = calls.isEmpty() ? now : firstSince;
        calls.add(call);
        tokens.merge(call.priority(), call.freshTokens, Long::sum);
    }

    void remove(ScheduledCall<E> call) {
        if (calls.remove(call)) {
            tokens.merge(call.priority(), -call.freshTokens, Long::sum);
        }
    }

    /** @param lag how long ago the backend began to answer it, had it been alone */
    void answer(ScheduledCall<E> call, double lag, long now) {
        long answered = 0;
        while (calls.contains(call)) {
            ScheduledCall<E> oldest = calls.iterator().next();
            answered += oldest.freshTokens;
            remove(oldest);
        }
        if (answered > 0) {
            answeredTokens += answered;
            firstSince = now;
            lagNanos.add(lag);
            turn(answered, now);
        }
    }

    /**
     * Gives up on the oldest call if it has taken far longer than its size explains. Its output may be held back, or its
     * connection lost, and while it fills the window no later call can vouch for it.
     */
    void dropIfSilent(long now) {
        ScheduledCall<E> first = calls.isEmpty() ? null : calls.iterator().next();
        if (first != null
                && now - firstSince
                        > (first.job.stream() ? Horizon.PRESENT_NANOS : Horizon.RECENT_NANOS)
                                + 2 * (first.freshTokens * nanosPerToken() + lagNanos())) {
            remove(first);
            firstSince = turnBeganAt = now;
        }
    }

    long answeredTokens() {
        return answeredTokens;
    }

    /** What the backend has answered of any replica's calls shows its pace. */
    void turn(long answered, long now) {
        turnNanos.add(now - turnBeganAt);
        turnTokens.add(answered);
        turnBeganAt = now;
    }

    void waitElsewhere(long[] tokens, long now) {
        turnBeganAt = idle() ? now : turnBeganAt;
        tokensElsewhere = tokens;
    }

    /** Of all replicas, for this priority and those above it. */
    long allTokens(Priority lowest) {
        return tokens(lowest) + tokensElsewhere[lowest.rank()];
    }

    private boolean idle() {
        return calls.isEmpty() && allTokens(Priority.BATCH) == 0;
    }

    /** All but the newest {@code waiting} calls have started. A stream is left to show that by its first token. */
    void reconcile(double waiting, long askedAt, long now) {
        long arrived = calls.stream()
                .takeWhile(call -> askedAt - call.sentAt >= TRANSIT_NANOS)
                .count();
        calls.stream()
                .limit((long) Math.max(0, arrived - waiting))
                .takeWhile(call -> !call.job.stream())
                .reduce((earlier, later) -> later)
                .ifPresent(last -> answer(last, (double) (now - askedAt + PoolScheduler.SCRAPE_EVERY.toNanos()), now));
    }

    /** The backend's time for each token of a prompt, waits for a slot included; 0 before its first answer. */
    double nanosPerToken() {
        return turnTokens.value() == 0 ? 0 : turnNanos.value() / turnTokens.value();
    }

    /** How long a call is thought unanswered after the backend has begun it. */
    double lagNanos() {
        return lagNanos.value();
    }

    /**
     * How long the backend will take to answer the calls of this priority and above; infinite if that is unknown.
     */
    double backlogNanos(Priority lowest) {
        long ahead = tokens(lowest);
        return ahead > 0 && turnTokens.value() == 0 ? Double.POSITIVE_INFINITY : ahead * nanosPerToken();
    }
}
