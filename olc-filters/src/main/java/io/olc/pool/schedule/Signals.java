package io.olc.pool.schedule;

import io.olc.adaptive.BackendLoad;
import java.util.Collection;

/** What one endpoint's metrics and answers say of its load, as pressures: 1 is the target, and 0 is no evidence. */
final class Signals {
    private static final long STALE_NANOS = 2_000_000_000;
    private static final double WAITING_TARGET = 2;
    private static final double WAITING_PER_RUNNING = 1.0 / 32;
    private static final double KV_TARGET = 0.9;
    /** With fewer calls running, slow tokens are the hardware's doing and holding calls back would not help. */
    private static final int CROWD = 8;

    private static final double GAP_MEMORY_NANOS = 1e9;
    private static final double LATENESS_MEMORY_NANOS = 2e9;
    private static final double LATE_GAP = 0.8;

    private final Ledger ledger;
    private final Collection<? extends Entry<?>> running;
    private final Pace pace = new Pace();

    private BackendLoad load = BackendLoad.UNKNOWN;
    private long loadAt;
    private long answeredAt;
    private long progressAt;
    private long sampledAt;
    private double streamedNanos;
    private double streamedTokens;
    private double lateness;

    Signals(Ledger ledger, Collection<? extends Entry<?>> running, long now) {
        this.ledger = ledger;
        this.running = running;
        loadAt = answeredAt = progressAt = sampledAt = now;
    }

    double slowness() {
        return pace.slowness();
    }

    void observe(BackendLoad scraped, long askedAt) {
        if (askedAt - loadAt >= 0 || load.equals(BackendLoad.UNKNOWN)) {
            load = scraped;
            loadAt = askedAt;
            if (!Double.isNaN(scraped.waiting())) {
                ledger.reconcile(scraped.waiting(), askedAt);
            }
        }
    }

    void firstToken(Entry<?> entry, long now) {
        entry.sampledAt = now;
        entry.sampledOutput = entry.output;
        answer(entry, (double) (now - entry.sentAt), now);
    }

    /** For a call that showed nothing until its end. */
    void completed(Entry<?> entry, long outputTokens, long now) {
        double latency = (double) (now - entry.sentAt);
        if (outputTokens >= 16) {
            pace.gap(latency / (double) outputTokens, crowded());
        }
        answer(entry, Math.max(0, latency - outputTokens * pace.leastGapNanos()), now);
        if (crowded() && Double.isNaN(load.waiting())) {
            double allowed = pace.waitTargetNanos() + LATE_GAP * outputTokens * pace.gapTargetNanos();
            lateness = Math.max(lateness, latency / allowed);
        }
    }

    /** Reads the streams' progress, and lets old evidence fade. */
    void sample(long now) {
        if (now - loadAt > STALE_NANOS) {
            load = BackendLoad.UNKNOWN;
        }
        double elapsed = (double) (now - sampledAt) / pace.slowness();
        sampledAt = now;
        lateness *= Math.exp(-elapsed / LATENESS_MEMORY_NANOS);
        double kept = Math.exp(-elapsed / GAP_MEMORY_NANOS);
        streamedNanos *= kept;
        streamedTokens *= kept;
        // One stream that stalls, as while a tool call is parsed, must not outweigh the rest.
        double longestGap = 4 * pace.gapTargetNanos();
        double nanos = 0;
        double tokens = 0;
        for (Entry<?> entry : running) {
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
            pace.gap(streamedNanos / streamedTokens, crowded());
        }
    }

    /** How long calls wait at the backend before it starts on them. */
    double queuePressure() {
        double waitingTarget = Math.max(WAITING_TARGET, known(load.running()) * WAITING_PER_RUNNING);
        return Math.max(
                Math.max(known(load.waiting()) / waitingTarget, lateness), waitNanos() / pace.waitTargetNanos());
    }

    /** A full cache harms only calls that have to share it. */
    double memoryPressure() {
        return Math.max(running.size(), known(load.running())) < 2 ? 0 : known(load.kvUsage()) / KV_TARGET;
    }

    double gapPressure() {
        return crowded() && streamedTokens >= 1 ? streamedNanos / streamedTokens / pace.gapTargetNanos() : 0;
    }

    /**
     * How long the oldest unanswered stream has waited, beyond the reading of its own prompt. Time counts only while
     * the backend answers others: one that is silent may be loading its model. One call alone is not a queue.
     */
    double waitNanos() {
        Entry<?> oldest = ledger.size() < 2 ? null : ledger.oldestStream();
        return oldest == null
                ? 0
                : Math.max(0, (double) (progressAt - oldest.sentAt) - pace.readingNanos(oldest.freshTokens));
    }

    private void answer(Entry<?> entry, double waitedNanos, long now) {
        long tokens = ledger.answer(entry);
        if (tokens > 0) {
            pace.turn(Math.min(waitedNanos, (double) (now - answeredAt)), tokens);
            answeredAt = now;
        }
        progressAt = now;
    }

    private boolean crowded() {
        return running.size() >= CROWD || load.running() >= CROWD;
    }

    private static double known(double signal) {
        return Double.isNaN(signal) ? 0 : signal;
    }
}
