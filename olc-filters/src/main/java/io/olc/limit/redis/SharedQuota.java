package io.olc.limit.redis;

import io.olc.limit.Limit;
import io.olc.limit.Reading;
import io.olc.limit.local.TallyGroup;
import io.olc.model.Unit;
import java.nio.ByteBuffer;

/** One period of a quota; see {@code quota.lua}. */
final class SharedQuota extends SharedCounter {
    private static final int KIND = 2;

    private static final class Changes {
        long spent;
        long reserved;
        long streamed;
        long granted;
    }

    private Changes untold = new Changes();
    private Changes sent = untold;
    private long seenMadeAtMillis;
    private long seenSpent;

    SharedQuota(TallyGroup group, String values) {
        super(group, values);
    }

    @Override
    void taken(Stake stake, long amount, long nowMillis) {
        super.taken(stake, amount, nowMillis);
        stake.since = seenMadeAtMillis;
    }

    @Override
    boolean recharge(Stake stake, long charged, long spent, boolean last, long nowMillis) {
        change((charged - stake.charged) * Math.max(1, stake.localShares), nowMillis);
        untold.spent += last ? charged : 0;
        // A reservation in a key that Redis has lost is gone with it.
        if (stake.localShares == 0 && stake.since == seenMadeAtMillis) {
            untold.reserved += (last ? 0 : charged) - stake.charged;
            untold.streamed += (last ? 0 : spent) - stake.spent;
        }
        return true;
    }

    @Override
    boolean leased() {
        return true;
    }

    void grant(long amount) {
        untold.granted += amount;
        forgetRefusal();
    }

    @Override
    Reading read(Limit limit, ByteBuffer reply, long nowMillis) {
        boolean fits = reply.getDouble() == 1;
        double usedThere = reply.getDouble();
        long reservedThere = (long) reply.getDouble();
        granted = (long) reply.getDouble();
        return read(limit, usedThere, reservedThere, nowMillis, fits);
    }

    /** A request is reserved in Redis only so that a refund never lowers what is spent. */
    @Override
    Reading read(Limit limit, double usedThere, long reservedThere, long nowMillis, boolean fits) {
        return super.read(limit, usedThere, limit.unit() == Unit.REQUESTS ? 0 : reservedThere, nowMillis, fits);
    }

    /** Only what Redis confirmed is called spent: when a share runs out, the quota itself may well have room. */
    @Override
    Reading readShare(Limit limit, long needed, int replicas, long nowMillis) {
        long unconfirmed = Math.max(0, (long) used - seenSpent);
        return super.read(limit, used, unconfirmed, nowMillis, fits(limit, needed * replicas));
    }

    @Override
    public void writeTo(Batch batch) {
        long end = group.periodEndMillis();
        batch.add(KIND).add(end == Long.MAX_VALUE ? 0 : (double) end);
        batch.add((double) untold.spent)
                .add((double) untold.reserved)
                .add((double) untold.streamed)
                .add((double) untold.granted);
        batch.add((double) seenMadeAtMillis)
                .add((double) seenSpent)
                .add((double) granted)
                .add(holders);
        sent = untold;
        untold = new Changes();
    }

    @Override
    public void applied(ByteBuffer reply, long nowMillis) {
        seenSpent = (long) reply.getDouble();
        double usedThere = reply.getDouble();
        reserved = (long) reply.getDouble();
        long madeAtMillis = (long) reply.getDouble();
        granted = (long) reply.getDouble();
        if (madeAtMillis != seenMadeAtMillis) {
            seenMadeAtMillis = madeAtMillis;
            untold.reserved = 0;
            untold.streamed = 0;
        }
        used = Math.max(0, usedThere + (double) (untold.spent + untold.reserved));
    }

    @Override
    public void notApplied() {
        untold.spent += sent.spent;
        untold.reserved += sent.reserved;
        untold.streamed += sent.streamed;
        untold.granted += sent.granted;
    }
}
