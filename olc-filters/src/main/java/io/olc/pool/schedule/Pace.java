package io.olc.pool.schedule;

import java.util.Arrays;

/** How fast one endpoint is when nothing is in a call's way, and the latency targets that follow from that. */
final class Pace {
    private static final double WAIT_TARGET_NANOS = 1.2e9;
    private static final double GAP_TARGET_NANOS = 180e6;
    // Hardware slower than this cannot meet the targets even when idle, so they stretch.
    private static final double SLOW_TURN_NANOS = 1.2e9;
    private static final double SLOW_GAP_NANOS = 150e6;
    private static final double STRETCH = 4;

    private static final int TURNS = 16;

    private final double[] turnNanos = new double[TURNS];
    private final double[] turnTokens = new double[TURNS];
    private long turns;
    private double leastGapNanos = Double.NaN;

    /** A turn is the time that a call spent first in line: from its sending, or the answer before it, to its answer. */
    void turn(double nanos, long tokens) {
        int slot = (int) (turns++ % TURNS);
        turnNanos[slot] = nanos;
        turnTokens[slot] = (double) tokens;
    }

    /** @param crowded whether load may explain a gap longer than the least so far */
    void gap(double nanos, boolean crowded) {
        if (Double.isNaN(leastGapNanos) || nanos < leastGapNanos) {
            leastGapNanos = nanos;
        } else if (!crowded) {
            leastGapNanos += 0.05 * (nanos - leastGapNanos);
        }
    }

    double leastGapNanos() {
        return Double.isNaN(leastGapNanos) ? 0 : leastGapNanos;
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
    private double typicalTurnNanos() {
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
