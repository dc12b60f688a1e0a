package io.olc.limit;

/**
 * A counter as a store found it, or left it if the call took from it.
 *
 * @param used what is spent or reserved; fractional in a bucket
 * @param reserved of a quota, the part of {@code used} that running calls may yet give back
 * @param periodLeftMillis of a quota, the time until it resets, or {@link Long#MAX_VALUE}; of a session, until the call
 *     would fit, or has left the window
 * @param fits whether the call had room here
 * @param windowMillis of a session, its current window
 * @param granted of a quota, what it was topped up by
 * @param bounds of a quota, those of its running calls
 */
public record Reading(
        Limit limit,
        double used,
        long reserved,
        long periodLeftMillis,
        boolean fits,
        double windowMillis,
        long granted,
        Bounds bounds) {
    /** Absorbs the rounding in a bucket's drain, so that a call fits at exactly the advertised time. */
    public static final double EPSILON = 1e-6;

    public static Reading ofSession(Limit limit, double used, long waitMillis, boolean fits, double windowMillis) {
        return new Reading(limit, used, 0, waitMillis, fits, windowMillis, 0, Bounds.NONE);
    }

    /** The limit's with any grants, or what a session's shrunken window leaves of it. */
    public long capacity() {
        return limit.kind() == Limit.Kind.WINDOW
                ? limit.windowConfig().allowance(limit.capacity(), windowMillis)
                : limit.capacity() + granted;
    }

    /** As if the call had fitted. */
    public Reading fitting() {
        return new Reading(limit, used, reserved, periodLeftMillis, true, windowMillis, granted, bounds);
    }

    Reading withoutReservations() {
        return new Reading(limit, (double) spent(), 0, periodLeftMillis, fits, windowMillis, granted, Bounds.NONE);
    }

    /** Whether such a call would fit a quota on which nothing else is running. */
    boolean fitsAlone(Tokens reservation) {
        long needed = reservation.neededOf(limit.unit());
        return spent() + Math.max(needed, Bounds.of(limit, reservation).keptFree()) <= capacity();
    }

    /** Whether all that keeps such a call out is what running calls could use, and are not expected to. */
    boolean heldByBounds(Tokens reservation) {
        return bounds.unreserved() > 0
                && usedWhole() + reservation.neededOf(limit.unit()) <= capacity()
                && fitsAlone(reservation);
    }

    public long usedWhole() {
        return Math.max(0, (long) Math.ceil(used - EPSILON));
    }

    public long remaining() {
        return Math.max(0, capacity() - usedWhole());
    }

    /** What no settlement will give back. */
    public long spent() {
        return usedWhole() - reserved;
    }

    /** Of a quota. */
    public double spentRatio() {
        return (double) spent() / capacity();
    }

    /** The time until this much is left, if nothing else is taken or given back. */
    public long millisUntilLeft(long amount) {
        if (limit.kind() != Limit.Kind.RATE) {
            return periodLeftMillis;
        }
        double excess = used + (double) (amount - limit.capacity()) - EPSILON / 2;
        return excess <= 0 ? 0 : (long) Math.ceil(excess / limit.drainPerMilli());
    }
}
