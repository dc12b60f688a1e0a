package io.olc.pool.schedule;

import static java.util.Objects.requireNonNull;

import io.olc.adaptive.BackendLoad;
import io.olc.adaptive.RecentMean;
import io.olc.model.Priority;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.cache.CacheModel;
import io.olc.pool.schedule.estimate.Horizon;
import io.olc.pool.schedule.estimate.LeastLatency;
import io.olc.pool.schedule.estimate.SlotEstimate;
import java.util.Collection;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether one endpoint takes another call. It keeps the backend's own queue nearly empty but never starved, its
 * cache from overflowing, its streams at the target's pace, and room for higher priorities.
 */
final class ControlLaw<E> {
    // Shares of the first token's target: what the backend's queue should hold, and the wait at which a call is in
    // danger.
    static final double SHORT_WAIT = 0.15;
    static final double LONG_WAIT = 0.5;
    /** How near to its limit the gap between tokens, or the KV cache, may come. Headroom in the cache is as much again. */
    private static final double NEARLY = 0.9;

    /** How much slower than alone streams may be at an endpoint that still counts as idle. */
    private static final double IDLE_SLOWDOWN = 1.25;

    private final Collection<ScheduledCall<E>> running;
    private final UnansweredCalls<E> unanswered;
    private final Map<Priority, Headroom> headrooms = new EnumMap<>(Priority.class);
    private final LeastLatency leastWait = new LeastLatency();
    private final LeastLatency leastGap = new LeastLatency();
    private final SlotEstimate slots = new SlotEstimate();
    private final TokenGap gap;
    // Of calls that showed nothing until their end.
    private final RecentMean wholeNanos = new RecentMean();
    private final RecentMean wholeOutput = new RecentMean();

    private double firstTokenTarget;
    private double gapTarget;
    private BackendLoad load = BackendLoad.UNKNOWN;
    /** Calls at the backend that this scheduler did not send. */
    private double foreignCalls;
    /** A pause after each answer, while senders that do not report make calls wait too long. */
    private double restNanos;

    /** Whether the window has held a call back since the last sample. */
    private boolean windowFull;

    private int senders = 1;
    private int callsElsewhere;
    // By priority, of the last call.
    private final long[] sentAt = new long[Priority.values().length];
    private final long[] sentTokens = new long[Priority.values().length];

    private long answeredAt;
    private long loadAt;
    private long progressAt;
    private long overloadedAt;

    ControlLaw(Collection<ScheduledCall<E>> running, UnansweredCalls<E> unanswered, long now) {
        this.running = running;
        this.unanswered = unanswered;
        gap = new TokenGap(now);
        answeredAt = loadAt = progressAt = now;
        overloadedAt = now - Horizon.PRESENT_NANOS;
        for (Priority priority : Priority.values()) {
            headrooms.put(priority, new Headroom(priority, now));
        }
    }

    void aimFor(QueueConfig.LatencyTargets targets) {
        firstTokenTarget = targets.firstToken().toNanos();
        gapTarget = targets.tokenGap().toNanos();
    }

    /** Null if the endpoint has room for the call at this priority. */
    @Nullable
    WaitReason objection(ScheduledCall<E> call, Priority priority, long now) {
        boolean stream = call.job.stream();
        Headroom headroom = headroom(priority);
        boolean yields = headroom.wanted(now);
        // With neither a stream nor metrics, news of a call comes too late to pace a start by.
        boolean paced = overloaded(now) || (yields && (stream || !Double.isNaN(load.waiting())));
        if (paced
                && (senders * unanswered.backlogNanos(priority) >= windowNanos()
                        || (!call.warm && rests(priority, now)))) {
            overloadedAt = overloaded(now) ? now : overloadedAt;
            windowFull = true;
            return WaitReason.BACKEND_QUEUE;
        }
        if (yields
                ? needsHeadroom(priority, stream, now)
                : headroom.claimedSlots(slots.slots(), foreignCalls, SHORT_WAIT * firstTokenTarget, now) + 1
                        > slots.slotsToTry(now)) {
            return yields ? WaitReason.HEADROOM : WaitReason.BACKEND_QUEUE;
        }
        if (headroom.lowerStarts(now)) {
            return null;
        }
        if (load.kvUsage() > NEARLY) {
            return WaitReason.KV_CACHE;
        }
        return loaded() && gap.nanos() > longestGapNanos() ? WaitReason.TOKEN_GAP : null;
    }

    /** Whether it has no prompt to read, is under half full, and writes nearly as fast as it would for one call. */
    boolean hasRoomToSpare(int calls, long now) {
        double pace = Double.isNaN(gap.nanos()) ? wholeNanos.value() / wholeOutput.value() : gap.nanos();
        return !overloaded(now)
                && unanswered.calls().isEmpty()
                && 2.0 * (calls + 1) <= slots.slots()
                && !(load.kvUsage() > 0.5)
                && pace <= IDLE_SLOWDOWN * leastGap.nanos();
    }

    /** The input tokens that may be unanswered; infinite while there is no bound. */
    double window(Priority priority, long now) {
        return overloaded(now) || headroom(priority).wanted(now)
                ? windowNanos() / unanswered.nanosPerToken()
                : Double.POSITIVE_INFINITY;
    }

    /** How many running batch calls are too many, if a call that waits at the backend needs one to end. */
    double slotsToFree(long now) {
        Headroom batch = headroom(Priority.BATCH);
        return load.running() >= slots.slots()
                ? batch.claimedSlots(slots.slots(), foreignCalls, LONG_WAIT * firstTokenTarget, now) - slots.slots()
                : load.kvUsage() > NEARLY ? 1 : 0;
    }

    /** A share of the first token's target, or more on hardware that cannot meet that. */
    double waitNanos(double share) {
        return leastWait.stretch(share * firstTokenTarget);
    }

    /** For how long the backend has not shown that it works. Without its cache's usage, only an answer may show that. */
    double stalledNanos(double callNanos, long now) {
        return now - progressAt - (Double.isNaN(load.kvUsage()) ? 2 * callNanos : 0);
    }

    void observe(BackendLoad scraped, long askedAt, long now) {
        if (askedAt - loadAt < 0 && !load.equals(BackendLoad.UNKNOWN)) {
            return;
        }
        // A cache that fills is the only sign of life while no call is streamed.
        progressAt = scraped.kvUsage() > load.kvUsage() ? now : progressAt;
        load = scraped;
        loadAt = askedAt;
        double calls = scraped.waiting() + scraped.running();
        foreignCalls = calls > running.size() ? calls - running.size() : 0;
        if (!Double.isNaN(scraped.waiting())) {
            unanswered.reconcile(scraped.waiting(), askedAt, now);
            // The cache may have no room for another call of the same size.
            boolean cacheBound = scraped.kvUsage() * (1 + 1 / scraped.running()) > NEARLY;
            slots.observe(
                    scraped,
                    cacheBound || (scraped.waiting() > 0 && running.stream().anyMatch(call -> isLongRead(call, now))),
                    now);
            overloadedAt = scraped.waiting() > 0 ? now : overloadedAt;
        }
    }

    void sent(ScheduledCall<E> call, boolean owed, long now) {
        progressAt = running.size() == 1 ? now : progressAt;
        call.sentUnderLoad = loaded();
        sentAt[call.priority().rank()] = now;
        sentTokens[call.priority().rank()] = call.freshTokens;
        headrooms.values().forEach(headroom -> headroom.sent(call.priority(), owed, now));
    }

    void firstToken(ScheduledCall<E> call, long now) {
        call.sampledAt = now;
        call.sampledOutput = call.output;
        answer(call, 0, now);
    }

    void ended(ScheduledCall<E> call, boolean completed, long outputTokens, long now) {
        headrooms.values().forEach(headroom -> headroom.ended(call, completed, now));
        if (completed && call.output == 0) {
            completedUnseen(call, outputTokens, now);
        }
    }

    /** Reads the streams' progress, and lets old evidence fade. */
    void sample(long now) {
        if (now - loadAt > Horizon.PRESENT_NANOS) {
            load = BackendLoad.UNKNOWN;
            foreignCalls = 0;
        }
        if (gap.sample(running, waitNanos(LONG_WAIT), now)) {
            progressAt = now;
            if (!Double.isNaN(gap.nanos())) {
                leastGap.add(gap.nanos(), loaded());
            }
        }
        headrooms.values().forEach(headroom -> headroom.sample(now));
        if (windowFull && !(load.waiting() > 0)) {
            unanswered.dropIfSilent(now);
        }
        windowFull = false;
        overloadedAt = excessWaitNanos() > waitNanos(LONG_WAIT) ? now : overloadedAt;
    }

    /**
     * How long the oldest unanswered stream has waited, beyond what it would alone. Time counts only while the backend
     * answers others: one that is silent may be loading its model. One call alone is not a queue.
     */
    double excessWaitNanos() {
        return unanswered.calls().size() < 2
                ? 0
                : unanswered.calls().stream()
                        .filter(call -> call.job.stream())
                        .findFirst()
                        .map(oldest -> progressAt - oldest.sentAt - leastWait.nanos())
                        .orElse(0.0);
    }

    /** Of an unstreamed call, the backend shows only when it begins to read it. */
    private boolean isLongRead(ScheduledCall<E> call, long now) {
        return call.freshTokens > CacheModel.LONG_TOKENS
                && call.output == 0
                && (call.job.stream() || now - call.sentAt < Horizon.RECENT_NANOS);
    }

    /**
     * With many senders, even one call each makes too long a queue. Replicas therefore each send their part of what the
     * backend gets through, and more or less as their joint backlog is short or long. Of other senders, only the wait shows.
     * A cached conversation adds little, and would lose its place.
     */
    private boolean rests(Priority priority, long now) {
        double windows = unanswered.allTokens(priority) * unanswered.nanosPerToken() / windowNanos();
        double partNanos = senders * unanswered.nanosPerToken() * sentTokens[priority.rank()];
        return now - answeredAt < restNanos
                || (senders > 1 && (windows > 2 || now - sentAt[priority.rank()] < partNanos * (1 + windows) / 2));
    }

    /** @param senders the replicas that have calls to send, this one included */
    void share(int senders, int callsElsewhere) {
        this.senders = senders;
        this.callsElsewhere = callsElsewhere;
    }

    private boolean needsHeadroom(Priority priority, boolean stream, long now) {
        Headroom headroom = headroom(priority);
        // A stream cannot be taken back once it has begun, so batch must not find the last slot by taking it too soon.
        boolean slowStart = priority == Priority.BATCH
                && stream
                && Double.isInfinite(slots.slots())
                && !Double.isNaN(load.running());
        return load.kvUsage() > NEARLY * NEARLY
                || (slowStart && headroom.atSlowStartsLimit())
                || headroom.claimedSlots(slots.slots(), foreignCalls, LONG_WAIT * firstTokenTarget, now)
                        >= slots.slots();
    }

    /** The last resort: what a whole call took beyond the time for its output, it spent waiting. */
    private void completedUnseen(ScheduledCall<E> call, long outputTokens, long now) {
        double latency = now - call.sentAt;
        wholeNanos.add(latency);
        wholeOutput.add(outputTokens);
        double generating = 0;
        if (outputTokens > 0) {
            leastGap.add(latency / outputTokens, true);
            generating = Math.min(
                    latency, outputTokens * Math.min(longestGapNanos(), wholeNanos.value() / wholeOutput.value()));
        }
        if (loaded()
                && unanswered.calls().contains(call)
                && latency > waitNanos(1) + outputTokens * longestGapNanos()) {
            overloadedAt = now;
        }
        answer(call, generating, now);
    }

    private void answer(ScheduledCall<E> call, double generatingNanos, long now) {
        progressAt = now;
        if (unanswered.calls().contains(call)) {
            double waited = now - call.sentAt - generatingNanos;
            leastWait.add(waited, call.sentUnderLoad || loaded());
            // Replicas' reports and the backend's gauges differ in age, so only a large difference shows other senders.
            restNanos = foreignCalls <= 2 * callsElsewhere
                    ? 0
                    : Math.max(0, Math.min(firstTokenTarget, restNanos + waited - waitNanos(2 * SHORT_WAIT)));
            answeredAt = now;
            unanswered.answer(call, leastWait.nanos() + generatingNanos, now);
        }
    }

    private double windowNanos() {
        return waitNanos(SHORT_WAIT) + unanswered.lagNanos();
    }

    private double longestGapNanos() {
        return leastGap.stretch(NEARLY * gapTarget);
    }

    private boolean overloaded(long now) {
        return now - overloadedAt < Horizon.PRESENT_NANOS;
    }

    /** With one call, slowness is the hardware's doing, and holding calls back would not help. */
    private boolean loaded() {
        return running.size() + foreignCalls > 1;
    }

    Headroom headroom(Priority priority) {
        return requireNonNull(headrooms.get(priority));
    }
}
