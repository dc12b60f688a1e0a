package io.olc.limit.local;

import io.olc.limit.Limit;
import io.olc.limit.Reading;
import io.olc.model.LimitConfig;

/** What one counter has spent, and the arithmetic on it. Guarded by its store's lock. */
final class Tally {
    /** Stops debt short of where doubles lose whole numbers. */
    private static final double MAX_USED = 4.0 * LimitConfig.MAX_AMOUNT;

    final TallyGroup group;
    final String values;

    double used;
    long reserved;
    /** The rate in force when it was last touched, so that a new rate does not apply to the past. */
    double drainPerMilli;

    long drainedAtMillis;
    /** When it was last empty. */
    long filledSinceMillis;

    int holders;
    boolean unsaved;

    Tally(TallyGroup group, String values) {
        this.group = group;
        this.values = values;
    }

    void drain(long nowMillis) {
        // A clock that steps back drains nothing, and the bucket runs on from the new time.
        used = Math.max(0, used - (double) Math.max(0, nowMillis - drainedAtMillis) * drainPerMilli);
        drainedAtMillis = nowMillis;
        if (used == 0) {
            filledSinceMillis = nowMillis;
        }
    }

    boolean fits(Limit limit, long needed) {
        return used + (double) needed <= (double) limit.capacity() + Reading.EPSILON;
    }

    /** Takes more, or gives back part of what was taken at the given time. */
    void change(long by, long takenAtMillis) {
        // If a bucket has been empty since, what it holds now is other calls' and is not ours to give back.
        if (by > 0 || drainPerMilli == 0 || filledSinceMillis <= takenAtMillis) {
            used = Math.max(0, Math.min(MAX_USED, used + (double) by));
        }
    }

    Reading read(Limit limit, long nowMillis, boolean fits) {
        long end = group.periodEndMillis;
        return new Reading(limit, used, reserved, end == Long.MAX_VALUE ? end : Math.max(1, end - nowMillis), fits);
    }
}
