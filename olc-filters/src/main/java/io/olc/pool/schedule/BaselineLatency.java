package io.olc.pool.schedule;

import java.util.Arrays;

/** How fast one endpoint is when nothing is in a call's way, and the latency targets that follow from that. */
final class BaselineLatency {
    private static final double WAIT_TARGET_NANOS = 1.2e9;
    private static final double GAP_TARGET_NANOS = 180e6;
    // Hardware slower than this cannot meet the targets even when idle, so they stretch.
    private static final double SLOW_TURN_NANOS = 2e9;
    private static final double SLOW_GAP_NANOS = 150e6;
    private static final double STRETCH = 4;

    private static final int TURNS = 16;

    /** A minimum that follows samples upwards too, when load cannot be their cause. */
    private static final class Least {
        private static final double DRIFT = 0.05;

        private double nanos = Double.NaN;

        void add(double sample, boolean loaded) {
            if (Double.isNaN(nanos) || sample < nanos) {
                nanos = sample;
            } else if (!loaded) {
                nanos += DRIFT * (sample - nanos);
            }
        }

        double nanos() {
            return Double.isNaN(nanos) ? 0 : nanos;
        }
    }

    private final double[] turnNanos = new double[TURNS];
    private final double[] turnTokens = new double[TURNS];
    private long turns;
    private final Least gap = new Least();
    private final Least wait = new Least();

    /** A turn is the time that a call spent first in line: from its sending, or the answer before it, to its answer. */
    void turn(double nanos, double tokens) {
        int slot = (int) (turns++ % TURNS);
        turnNanos[slot] = nanos;
        turnTokens[slot] = tokens;
    }

    /** @param crowded whether load may explain a gap longer than the least so far */
    void gap(double nanos, boolean crowded) {
        gap.add(nanos, crowded);
    }

    /** @param queued whether other unanswered calls may explain a wait longer than the least so far */
    void firstToken(double nanos, boolean queued) {
        wait.add(nanos, queued);
    }

    /** What even a call with nothing in its way waits, as with a distant backend. */
    double leastWaitNanos() {
        return wait.nanos();
    }

    double leastGapNanos() {
        return gap.nanos();
    }

    double readingNanos(long tokens) {
        return turns == 0
                ? 0
                : tokens
                        * Arrays.stream(turnNanos).sum()
                        / Arrays.stream(turnTokens).sum();
    }

    /** 1 on hardware that can meet the targets. Every target and period of the law is multiplied by it. */
    double slowness() {
        double byTurn = STRETCH * (typicalTurnNanos() - SLOW_TURN_NANOS) / WAIT_TARGET_NANOS;
        double byGap = STRETCH * (leastGapNanos() - SLOW_GAP_NANOS) / GAP_TARGET_NANOS;
        return 1 + Math.max(0, Math.max(byTurn, byGap));
    }

    double waitTargetNanos() {
        return WAIT_TARGET_NANOS * slowness();
    }

    double gapTargetNanos() {
        return GAP_TARGET_NANOS * slowness();
    }

    /** Leaves out the longest turn, which may have been a model loading. */
    double typicalTurnNanos() {
        double sum = 0;
        double longest = 0;
        for (double nanos : turnNanos) {
            sum += nanos;
            longest = Math.max(longest, nanos);
        }
        long count = Math.min(turns, TURNS);
        return count < 4 ? longest : (sum - longest) / (double) (count - 1);
    }
}
