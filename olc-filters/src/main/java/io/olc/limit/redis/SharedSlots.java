package io.olc.limit.redis;

import io.olc.limit.Limit;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.limit.local.CounterGroup;

/** A concurrency limit; see {@code slots.lua}. */
final class SharedSlots extends SharedCounter {
    private static final int KIND = 3;

    SharedSlots(CounterGroup group, String values) {
        super(group, values);
    }

    @Override
    public boolean leased() {
        return true;
    }

    @Override
    Reading readShare(Limit limit, Tokens reservation, int replicas, long nowMillis) {
        return read(limit, holders, nowMillis, holders < Math.max(1, limit.capacity() / replicas));
    }

    @Override
    public Update writeTo(Batch batch) {
        batch.add(KIND).add(holders);
        return (reply, nowMillis) -> used = reply.getDouble();
    }

    /** What other replicas held is of no use for long. */
    @Override
    protected boolean idle(long nowMillis) {
        forgetRefusal();
        used = 0;
        return super.idle(nowMillis);
    }
}
