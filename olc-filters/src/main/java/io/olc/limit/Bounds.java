package io.olc.limit;

import io.olc.model.Unit;

/**
 * What calls can take of a quota with no way to stop them: their input, and all the output of those that are not streamed.
 *
 * @param total all of it that is not yet spent
 * @param unreserved the part of the total that is beyond the calls' reservations
 * @param largestChoice the most that one choice can add; a quota may be passed by so much
 */
public record Bounds(long total, long unreserved, long largestChoice) {
    public static final Bounds NONE = new Bounds(0, 0, 0);

    /** Bounds that filled a quota to the brim would cut the streams beside them, so they leave so much on top. */
    private static final double MARGIN_FOR_STREAMS = 1.0 / 8;

    /** Of one call that is about to start. */
    public static Bounds of(Limit limit, Tokens reservation) {
        Unit unit = limit.unit();
        if (limit.kind() != Limit.Kind.QUOTA || unit == Unit.REQUESTS) {
            return NONE;
        }
        long total = reservation.withOutput(unit, reservation.choices() * reservation.choiceBound());
        long choice = reservation.withOutput(unit, reservation.choiceBound()) - reservation.withOutput(unit, 0);
        return new Bounds(total, Math.max(0, total - reservation.in(unit)), choice);
    }

    /** Of the same call, once it is charged so much, and has really spent so much of that. */
    public Bounds after(long charged, long spent) {
        long left = Math.max(0, total - spent);
        return new Bounds(left, Math.max(0, total - charged), Math.min(largestChoice, left));
    }

    /** What a quota must keep free for these calls. */
    public long keptFree() {
        return total - largestChoice;
    }

    /**
     * Whether one more call fits beside these; {@code quota.lua} has the same rule.
     *
     * @param left the quota less what is spent or reserved
     * @param shares how many times over every bound counts: more than once where replicas each use a share
     */
    public boolean leaveRoomFor(Bounds call, long needed, double left, int shares) {
        long others = unreserved - Math.max(largestChoice, call.largestChoice);
        long crowded = unreserved > 0 && call.unreserved > 0 ? Math.max(0, others + call.unreserved) : 0;
        return ((double) (others + Math.max(needed, call.total)) + (double) crowded * MARGIN_FOR_STREAMS) * shares
                <= left;
    }
}
