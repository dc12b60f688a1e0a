package io.olc.pool.schedule;

import io.olc.adaptive.RecentMean;
import io.olc.model.Priority;
import io.olc.pool.schedule.estimate.Horizon;
import java.util.Arrays;

/** One priority's calls at an endpoint, and the slots that they leave free for the priorities above. */
final class Headroom {
    /** The number of those calls varies as a Poisson count does, and room is left for this many standard deviations. */
    private static final double DEVIATIONS = 3;
    /** A slow start begins with this many calls, and each that completes allows one more. */
    private static final int FIRST_CALLS = 16;

    private final Priority priority;
    private final RecentMean callNanos = new RecentMean();
    private int own;
    private int higher;
    // Of the calls that other replicas have here.
    private int higherElsewhere;
    private int lowerElsewhere;
    private long completed;
    private double meanHigher;
    private long higherSince;
    private long higherEndedAt;
    private long lowerSentAt;
    private long sampledAt;

    Headroom(Priority priority, long now) {
        this.priority = priority;
        higherSince = sampledAt = now;
        higherEndedAt = lowerSentAt = now - Horizon.RECENT_NANOS;
    }

    /** @param owed whether it starts only because its priority has earned a turn */
    void sent(Priority of, boolean owed, long now) {
        if (of == priority) {
            own++;
        } else if (of.compareTo(priority) < 0) {
            if (!wanted(now)) {
                higherSince = sampledAt = now;
            }
            higher++;
        } else if (!owed) {
            lowerSentAt = now;
        }
    }

    void ended(ScheduledCall<?> call, boolean whole, long now) {
        if (call.priority() == priority) {
            own--;
            if (whole) {
                completed++;
                callNanos.add(now - call.sentAt);
            }
        } else if (call.priority().compareTo(priority) < 0) {
            higher--;
            higherEndedAt = now;
        }
    }

    /** @param running by priority */
    void runElsewhere(int[] running, long now) {
        boolean wanted = wanted(now);
        higherEndedAt = higherElsewhere > 0 ? now : higherEndedAt;
        int rank = priority.rank();
        higherElsewhere = Arrays.stream(running, 0, rank).sum();
        lowerElsewhere = Arrays.stream(running, rank + 1, running.length).sum();
        if (!wanted) {
            higherSince = sampledAt = now;
        }
    }

    void startedElsewhere(Priority of, long now) {
        lowerSentAt = of.compareTo(priority) > 0 ? now : lowerSentAt;
    }

    int own() {
        return own;
    }

    void sample(long now) {
        if (now != sampledAt) {
            double weight = (double) (now - sampledAt) / Math.min(Horizon.RECENT_NANOS, now - higherSince);
            meanHigher += (higher + higherElsewhere - meanHigher) * Math.min(1, weight);
            sampledAt = now;
        }
    }

    /** Whether a higher priority uses the endpoint. */
    boolean wanted(long now) {
        return higher + higherElsewhere > 0 || now - higherEndedAt < Horizon.RECENT_NANOS;
    }

    /** Whether a lower priority still starts calls, and so is the one to slow down. */
    boolean lowerStarts(long now) {
        return now - lowerSentAt < Horizon.PRESENT_NANOS;
    }

    boolean atSlowStartsLimit() {
        return own >= FIRST_CALLS + completed;
    }

    /** The slots that are taken or kept, less those that will be free in time. Short calls thus leave no headroom. */
    double claimedSlots(double slots, double foreignCalls, double inTimeNanos, long now) {
        double taken = own + Math.max(0, foreignCalls - higherElsewhere - lowerElsewhere);
        double freeInTime = callNanos.value() == 0 ? 0 : taken * inTimeNanos / callNanos.value();
        int above = higher + higherElsewhere;
        // Never more than half of what is left, or a small server would run nothing else.
        double spare = Math.min(meanHigher + DEVIATIONS * Math.sqrt(meanHigher) - above, (slots - above) / 2);
        return taken - freeInTime + above + (wanted(now) ? Math.max(0, spare) : 0);
    }
}
