package io.olc.pool.schedule;

import io.olc.adaptive.BackendLoad;
import java.util.Collection;

/** What one endpoint's metrics and answers say of its load, as pressures: 1 is the target, and 0 is no evidence. */
final class LoadPressures {
    private static final long STALE_NANOS = 2_000_000_000;
    // The calls that may wait at the backend are those that it starts in this time, within these bounds.
    private static final double WAITING_NANOS = 500e6;
    private static final double MIN_WAITING = 0.5;
    private static final double MAX_WAITING = 4;
    private static final double WAITING_PER_RUNNING = 1.0 / 32;
    private static final double KV_TARGET = 0.9;
    /** With fewer calls running, slow tokens are the hardware's doing and holding calls back would not help. */
    private static final int CROWD = 8;

    private static final double GAP_MEMORY_NANOS = 1e9;

    private final UnansweredCalls unansweredCalls;
    private final Collection<? extends ScheduledCall<?>> running;
    private final BaselineLatency baseline = new BaselineLatency();
    private final QueueDelayEstimate lateness = new QueueDelayEstimate();
    private final SlotEstimate slots = new SlotEstimate();

    private BackendLoad load = BackendLoad.UNKNOWN;
    private long loadAt;
    private long answeredAt;
    private long progressAt;
    private long firstTokenAt;
    private long sampledAt;
    private double streamedNanos;
    private double streamedTokens;

    LoadPressures(UnansweredCalls unansweredCalls, Collection<? extends ScheduledCall<?>> running, long now) {
        this.unansweredCalls = unansweredCalls;
        this.running = running;
        loadAt = answeredAt = progressAt = sampledAt = now;
        firstTokenAt = now - STALE_NANOS;
    }

    double slowness() {
        return baseline.slowness();
    }

    void observe(BackendLoad scraped, long askedAt) {
        if (askedAt - loadAt >= 0 || load.equals(BackendLoad.UNKNOWN)) {
            load = scraped;
            loadAt = askedAt;
            slots.observe(scraped, askedAt);
            if (!Double.isNaN(scraped.waiting())) {
                unansweredCalls.reconcile(scraped.waiting(), askedAt);
            }
        }
    }

    void firstToken(ScheduledCall<?> entry, long now) {
        firstTokenAt = now;
        entry.sampledAt = now;
        entry.sampledOutput = entry.output;
        answer(entry, (double) (now - entry.sentAt), now);
    }

    /** For a call that showed nothing until its end. */
    void completed(ScheduledCall<?> entry, long outputTokens, long now) {
        double latency = (double) (now - entry.sentAt);
        lateness.completed(latency, (double) outputTokens);
        if (outputTokens >= 16) {
            baseline.gap(latency / (double) outputTokens, crowded());
        }
        if (answer(entry, Math.max(0, latency - outputTokens * baseline.leastGapNanos()), now) && crowded()) {
            lateness.judge(latency, (double) outputTokens, baseline);
        }
    }

    /** Reads the streams' progress, and lets old evidence fade. */
    void sample(long now) {
        if (now - loadAt > STALE_NANOS) {
            load = BackendLoad.UNKNOWN;
        }
        double elapsed = (double) (now - sampledAt) / baseline.slowness();
        sampledAt = now;
        lateness.fade(elapsed);
        double kept = Math.exp(-elapsed / GAP_MEMORY_NANOS);
        streamedNanos *= kept;
        streamedTokens *= kept;
        // One stream that stalls, as while a tool call is parsed, must not outweigh the rest.
        double longestGap = 4 * baseline.gapTargetNanos();
        double nanos = 0;
        double tokens = 0;
        for (ScheduledCall<?> entry : running) {
            long output = entry.output;
            long added = output - entry.sampledOutput;
            if (added > 0) {
                if (!entry.pausedSinceSample) {
                    nanos += Math.min((double) (now - entry.sampledAt), added * longestGap);
                    tokens += (double) added;
                }
                entry.pausedSinceSample = entry.paused;
                entry.sampledAt = now;
                entry.sampledOutput = output;
                progressAt = now;
            }
        }
        streamedNanos += nanos;
        streamedTokens += tokens;
        if (tokens > 0 && streamedTokens >= 3) {
            baseline.gap(streamedNanos / streamedTokens, crowded());
        }
    }

    /** How long calls wait at the backend before it starts on them. */
    double queuePressure() {
        double startable = Math.min(MAX_WAITING, WAITING_NANOS / baseline.typicalTurnNanos());
        double waitingTarget = Math.max(
                startable,
                Math.max(
                        Math.min(MAX_WAITING, MIN_WAITING * baseline.slowness()),
                        known(load.running()) * WAITING_PER_RUNNING));
        return Math.max(known(load.waiting()) / waitingTarget, waitNanos() / baseline.waitTargetNanos());
    }

    /** The last resort, with no metrics and no streams: how long whole calls take for their length. */
    double latenessPressure() {
        boolean blind = Double.isNaN(load.waiting()) && sampledAt - firstTokenAt > STALE_NANOS;
        return blind ? lateness.pressure() : 0;
    }

    double slotUsage() {
        return slots.usage(known(load.running()));
    }

    /** A full cache harms only calls that have to share it. */
    double memoryPressure() {
        return Math.max(running.size(), known(load.running())) < 2 ? 0 : known(load.kvUsage()) / KV_TARGET;
    }

    double gapPressure() {
        return crowded() && streamedTokens >= 1 ? streamedNanos / streamedTokens / baseline.gapTargetNanos() : 0;
    }

    /**
     * How long the oldest unanswered stream has waited, beyond what it would alone. Time counts only while
     * the backend answers others: one that is silent may be loading its model. One call alone is not a queue.
     */
    double waitNanos() {
        ScheduledCall<?> oldest = unansweredCalls.size() < 2 ? null : unansweredCalls.oldestStream();
        return oldest == null
                ? 0
                : Math.max(
                        0,
                        (double) (progressAt - oldest.sentAt)
                                - Math.max(baseline.leastWaitNanos(), baseline.readingNanos(oldest.freshTokens)));
    }

    /** True if no later call had been answered before it. */
    private boolean answer(ScheduledCall<?> entry, double waitedNanos, long now) {
        int before = unansweredCalls.size();
        long tokens = unansweredCalls.answer(entry);
        int calls = before - unansweredCalls.size();
        if (tokens > 0) {
            baseline.firstToken(waitedNanos, before > 1);
            baseline.turn(Math.min(waitedNanos, (double) (now - answeredAt)) / calls, (double) tokens / calls);
            answeredAt = now;
        }
        progressAt = now;
        return tokens > 0;
    }

    private boolean crowded() {
        return running.size() >= CROWD || load.running() >= CROWD;
    }

    private static double known(double signal) {
        return Double.isNaN(signal) ? 0 : signal;
    }
}
