package io.olc.limit.local;

import io.olc.limit.Bounds;
import io.olc.limit.Limit;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.model.Unit;
import io.olc.model.settings.LimitConfig;
import org.jspecify.annotations.Nullable;

/** What one counter has spent, and the arithmetic on it. Guarded by its store's lock. */
public class CounterState {
    /** Stops debt short of where doubles lose whole numbers. */
    private static final double MAX_USED = 4.0 * LimitConfig.MAX_AMOUNT;

    /** Keeps a period's usage a little past its end, in case the clock is stepped back. */
    private static final long GRACE_MILLIS = 60_000;

    protected final CounterGroup group;
    protected final String values;

    protected double used;
    protected long granted;
    /** The rate in force when it was last touched, so that a new rate does not apply to the past. */
    protected double drainPerMilli;

    protected long drainedAtMillis;
    /** Of a bucket, and only while calls overlap in it. */
    private @Nullable LowPoints lows;

    /** Of a quota, and only while calls run on it. */
    private @Nullable QuotaReservations reservations;

    protected int holders;

    /** Whether a change to it is already noted for the next save. */
    boolean unsaved;

    /** Whether the journal may hold an entry for it. */
    boolean journalled;

    /** The next on its {@link TenantCounters} with the same values. */
    volatile @Nullable CounterState next;

    protected CounterState(CounterGroup group, String values) {
        this.group = group;
        this.values = values;
    }

    protected final void drain(long nowMillis) {
        used = usedAt(nowMillis);
        drainedAtMillis = nowMillis;
    }

    final double usedAt(long nowMillis) {
        // A clock that steps back drains nothing, and the bucket runs on from the new time.
        return Math.max(0, used - (double) Math.max(0, nowMillis - drainedAtMillis) * drainPerMilli);
    }

    protected final boolean fits(Limit limit, long needed) {
        return used + (double) needed <= (double) (limit.capacity() + granted) + Reading.EPSILON;
    }

    /** For a call that has joined: takes more, or gives back part of what it took at the given time. Drain it first. */
    protected final void change(long by, long takenAtMillis) {
        if (by < 0) {
            double amount = Math.min(used, (double) -by);
            used -= lows == null ? amount : lows.giveBack(amount, takenAtMillis);
        } else if (by > 0) {
            if (drainPerMilli > 0 && holders > 1) {
                lows = lows == null ? new LowPoints() : lows;
                lows.note(drainedAtMillis, used);
            }
            used = Math.min(MAX_USED, used + (double) by);
        }
    }

    public final void join() {
        holders++;
    }

    public final void leave() {
        if (--holders == 0) {
            lows = null;
            reservations = null;
        }
    }

    /** For a call that has joined a quota. */
    protected final QuotaReservations reservations() {
        reservations = reservations == null ? new QuotaReservations() : reservations;
        return reservations;
    }

    /** What this process's running calls are charged on a quota. */
    protected final long held() {
        return reservations == null ? 0 : reservations.charged();
    }

    /** The part of that which they have not yet used. */
    protected final long unspent() {
        return reservations == null ? 0 : reservations.charged() - reservations.spent();
    }

    protected final Bounds ownBounds() {
        return reservations == null ? Bounds.NONE : reservations.bounds();
    }

    /** Whether a call fits beside this process's running calls, if it and their bounds count so many times over. */
    protected final boolean fitsBesideOwn(Limit limit, Tokens reservation, int shares) {
        long needed = reservation.neededOf(limit.unit());
        double left = (double) (limit.capacity() + granted) - used;
        return fits(limit, needed * shares)
                && (limit.kind() != Limit.Kind.QUOTA
                        || ownBounds().leaveRoomFor(Bounds.of(limit, reservation), needed, left, shares));
    }

    static CounterState of(CounterGroup group, String values) {
        return group.kind == Limit.Kind.WINDOW ? new WindowCounter(group, values) : new CounterState(group, values);
    }

    /** Whether a call that has just arrived has room. */
    boolean admits(Limit limit, Tokens reservation, long nowMillis) {
        return fitsBesideOwn(limit, reservation, 1);
    }

    Reading read(Limit limit, long needed, long nowMillis, boolean fits) {
        long reserved = limit.unit() == Unit.REQUESTS ? 0 : unspent();
        return new Reading(limit, used, reserved, periodLeftMillis(nowMillis), fits, 0, granted, ownBounds());
    }

    Reading peek(Limit limit, Tokens reservation, long nowMillis) {
        return read(limit, reservation.neededOf(limit.unit()), nowMillis, fitsBesideOwn(limit, reservation, 1));
    }

    protected final long periodLeftMillis(long nowMillis) {
        long end = group.periodEndMillis;
        return end == Long.MAX_VALUE ? end : Math.max(1, end - nowMillis);
    }

    /** Its memory, in plain counters. */
    int weight() {
        return 1;
    }

    /** How long it will stay in use if nothing touches it. It has just been drained. */
    long millisInUse(long nowMillis) {
        if (holders > 0) {
            return 0;
        }
        return drainPerMilli > 0 ? (long) (used / drainPerMilli) : group.periodEndMillis - nowMillis;
    }

    /** Whether it can be forgotten. */
    protected boolean idle(long nowMillis) {
        drain(nowMillis);
        return holders == 0 && ((used == 0 && granted == 0) || nowMillis - GRACE_MILLIS > group.periodEndMillis);
    }
}
