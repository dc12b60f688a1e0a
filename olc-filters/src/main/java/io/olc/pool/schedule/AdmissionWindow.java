package io.olc.pool.schedule;

import io.olc.adaptive.Pid;
import org.jspecify.annotations.Nullable;

/**
 * How many input tokens may be unanswered at an endpoint. It is infinite until there is evidence of overload. It also
 * paces, to one window in {@link #ROUND_NANOS}, so that a window smaller than a call still means something.
 */
final class AdmissionWindow {
    private static final Pid.Gains GAINS = new Pid.Gains(0.5, 0.175, 0);
    private static final double MIN_TOKENS = 96;
    private static final double MAX_TOKENS = 8_000_000;
    private static final double ROUND_NANOS = 50e6;
    /** So many steps with no pressure and no call held back end the overload. */
    private static final int CALM_STEPS = 40;

    private @Nullable Pid pid;
    private boolean held;
    private int calmSteps;
    private double recentTokens;
    private long recentAt;

    double tokens() {
        return pid == null ? Double.POSITIVE_INFINITY : pid.amount();
    }

    boolean admits(long unanswered, long now) {
        if (pid == null) {
            return true;
        }
        boolean room = Math.max((double) unanswered, recentTokens(now)) < pid.amount();
        held |= !room;
        return room;
    }

    void sent(long tokens, long now) {
        if (pid != null) {
            recentTokens = recentTokens(now) + tokens;
            recentAt = now;
        }
    }

    /** @param inUse the tokens that a window would have to be to change nothing */
    void step(double pressure, double inUse, long now) {
        if (pid == null) {
            if (pressure <= 1) {
                return;
            }
            pid = new Pid(GAINS, Math.max(MIN_TOKENS, inUse));
            recentTokens = 0;
            recentAt = now;
        }
        sent(0, now);
        // A window that is not in use must neither grow without end nor take long to bite.
        double max = pressure > 1 ? inUse : held ? MAX_TOKENS : Math.max(pid.amount(), 4 * inUse);
        pid.step(pressure, MIN_TOKENS, Math.max(MIN_TOKENS, Math.min(MAX_TOKENS, max)));
        calmSteps = held || pressure > 1 ? 0 : calmSteps + 1;
        held = false;
        if (calmSteps >= CALM_STEPS) {
            pid = null;
        }
    }

    private double recentTokens(long now) {
        return Math.max(0, recentTokens - tokens() * (double) (now - recentAt) / ROUND_NANOS);
    }
}
