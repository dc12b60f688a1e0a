package io.olc.redis;

import io.olc.model.Clock;

/** A server's time, carried forward between readings by the local monotonic clock. It errs on the early side. */
final class RedisClock implements Clock {
    /** Two clocks are taken to drift apart by at most one part in this many. */
    private static final long DRIFT = 5_000;

    private final Clock local;
    private volatile long offsetNanos;
    private volatile boolean set;
    private long readAt;

    RedisClock(Clock local) {
        this.local = local;
    }

    /** Takes in a time that the server read at some moment between {@code sentAt} and now. */
    void observe(long serverNanos, long sentAt) {
        long now = local.nanos();
        long least = serverNanos - now;
        long most = serverNanos - sentAt;
        long carried = offsetNanos - (now - readAt) / DRIFT;
        // A slow reply says little, so the earlier estimate stands unless this reading rules it out.
        offsetNanos = set && carried >= least && carried <= most ? carried : least;
        readAt = now;
        set = true;
    }

    @Override
    public long epochMillis() {
        return set ? (local.nanos() + offsetNanos) / 1_000_000 : local.epochMillis();
    }

    @Override
    public long nanos() {
        return local.nanos();
    }
}
