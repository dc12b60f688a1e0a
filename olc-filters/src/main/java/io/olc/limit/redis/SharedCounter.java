package io.olc.limit.redis;

import io.olc.limit.Bounds;
import io.olc.limit.Limit;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.limit.local.CounterGroup;
import io.olc.limit.local.CounterState;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A counter in Redis. Its state here is this replica's last view of it. While Redis is away each of N replicas takes
 * every call from its view N times over, which gives it an Nth of what was left.
 */
abstract sealed class SharedCounter extends CounterState implements SharedKey
        permits SharedBucket, SharedQuota, SharedSlots, SharedWindow {
    /** A hot key then costs Redis four calls a second. */
    private static final long REMEMBER_REFUSAL_MILLIS = 250;

    /** What one call has of one counter. */
    static final class Reservation {
        final SharedCounter counter;
        final Limit limit;
        final Bounds bounds;
        /** 0 if Redis decided the call; else how many times over it is in the view. */
        final int localShares;

        long charged;
        long spent;
        /** When it was last charged. */
        long since;

        SharedWindow.@Nullable Turn turn;

        Reservation(SharedCounter counter, Limit limit, Bounds bounds, int localShares) {
            this.counter = counter;
            this.limit = limit;
            this.bounds = bounds;
            this.localShares = localShares;
        }
    }

    private final BatchState mark = new BatchState();
    private final int tag;
    private byte @Nullable [] name;
    private long refusedUntilMillis;

    /** Calls that wait for Redis's word on it. */
    int askers;

    boolean listedForRenewal;

    SharedCounter(CounterGroup group, String values) {
        super(group, values);
        this.tag = group.kind == Limit.Kind.WINDOW ? Keys.tagOf(values) : Keys.tagOf(group.id, values);
    }

    static SharedCounter of(CounterGroup group, String values) {
        return switch (group.kind) {
            case RATE -> new SharedBucket(group, values);
            case QUOTA -> new SharedQuota(group, values);
            case WINDOW -> new SharedWindow(group, values);
            case CONCURRENCY -> new SharedSlots(group, values);
        };
    }

    @Override
    public final BatchState mark() {
        return mark;
    }

    @Override
    public final int tag() {
        return tag;
    }

    void askedAbout(Limit limit) {}

    /** The call is let in: by Redis, in the batch whose answer this counter has just read, or by this replica alone. */
    void taken(Reservation stake, long amount, long nowMillis) {
        if (stake.localShares > 0) {
            recharge(stake, amount, 0, false, nowMillis);
        }
    }

    /**
     * Replaces the stake's charge. The stake still has the old figures.
     *
     * @param spent the part of the charge that is really used
     * @param last whether the call has ended
     * @return whether Redis has to be told
     */
    boolean recharge(Reservation stake, long charged, long spent, boolean last, long nowMillis) {
        return last;
    }

    final boolean hasHolders() {
        return holders > 0;
    }

    /** Redis has applied a top-up. */
    void toppedUp(Reservation stake, long nowMillis) {}

    /** How it stands for a call that this replica has to decide alone, as one of so many. */
    abstract Reading readShare(Limit limit, Tokens reservation, int replicas, long nowMillis);

    /** From what Redis told a call. */
    Reading read(Limit limit, ByteBuffer reply, long nowMillis) {
        boolean fits = reply.getDouble() == 1;
        return read(limit, reply.getDouble(), nowMillis, fits);
    }

    final Reading read(Limit limit, double usedThere, long nowMillis, boolean fits) {
        return new Reading(limit, usedThere, 0, periodLeftMillis(nowMillis), fits, 0, 0, Bounds.NONE);
    }

    void rememberRefusal(Reading reading, long needed, long nowMillis) {
        // Unless something was given back after the batch left.
        refusedUntilMillis = mark.due ? 0 : nowMillis + REMEMBER_REFUSAL_MILLIS;
    }

    final void forgetRefusal() {
        refusedUntilMillis = 0;
    }

    final boolean remembersRefusal(long nowMillis) {
        return nowMillis < refusedUntilMillis && refusedUntilMillis - nowMillis <= 2 * REMEMBER_REFUSAL_MILLIS;
    }

    Reading readView(Limit limit, Tokens reservation, long nowMillis) {
        return read(limit, used, nowMillis, fitsBesideOwn(limit, reservation, 1));
    }

    @Override
    protected boolean idle(long nowMillis) {
        return askers == 0 && !mark.due && mark.newest == null && super.idle(nowMillis);
    }

    @Override
    public byte[] name() {
        if (name == null) {
            name = Keys.counter(tag, group.id, values);
        }
        return name;
    }
}
