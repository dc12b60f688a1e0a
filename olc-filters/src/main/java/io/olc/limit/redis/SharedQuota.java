package io.olc.limit.redis;

import io.olc.limit.Bounds;
import io.olc.limit.Limit;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.limit.local.CounterGroup;
import io.olc.model.Unit;
import java.nio.ByteBuffer;

/** One period of a quota; see {@code quota.lua}. */
final class SharedQuota extends SharedCounter {
    private static final int KIND = 2;

    private static final class Changes {
        long spent;
        long granted;
    }

    private Changes untold = new Changes();
    /** All that this replica's own doing has ever added to what is used; Redis knows what it admitted itself. */
    private long ownChange;

    private long seenMadeAtMillis;
    private long seenSpent;
    private long seenReserved;

    SharedQuota(CounterGroup group, String values) {
        super(group, values);
    }

    @Override
    void taken(Reservation stake, long amount, long nowMillis) {
        change(amount * stake.localShares, nowMillis);
        ownChange += stake.localShares > 0 ? amount : 0;
        reservations().add(stake.bounds, amount, 0);
    }

    @Override
    boolean recharge(Reservation stake, long charged, long spent, boolean last, long nowMillis) {
        change((charged - stake.charged) * Math.max(1, stake.localShares), nowMillis);
        ownChange += charged - stake.charged;
        reservations().remove(stake.bounds, stake.charged, stake.spent);
        if (last) {
            untold.spent += charged;
        } else {
            reservations().add(stake.bounds, charged, spent);
        }
        return true;
    }

    @Override
    public boolean leased() {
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
        Bounds bounds = new Bounds((long) reply.getDouble(), (long) reply.getDouble(), (long) reply.getDouble());
        // A request is reserved in Redis only so that a refund never lowers what is spent.
        return reading(limit, usedThere, limit.unit() == Unit.REQUESTS ? 0 : reservedThere, bounds, nowMillis, fits);
    }

    @Override
    Reading readView(Limit limit, Tokens reservation, long nowMillis) {
        long reserved = limit.unit() == Unit.REQUESTS ? 0 : seenReserved;
        return reading(limit, used, reserved, ownBounds(), nowMillis, fitsBesideOwn(limit, reservation, 1));
    }

    /**
     * Only what Redis confirmed is called spent: when a share runs out, the quota itself may well have room. Other
     * replicas' bounds are left out, since each keeps its own within its share.
     */
    @Override
    Reading readShare(Limit limit, Tokens reservation, int replicas, long nowMillis) {
        long unconfirmed = Math.max(0, (long) used - seenSpent);
        return reading(limit, used, unconfirmed, ownBounds(), nowMillis, fitsBesideOwn(limit, reservation, replicas));
    }

    private Reading reading(Limit limit, double inUse, long reserved, Bounds bounds, long nowMillis, boolean fits) {
        return new Reading(limit, inUse, reserved, periodLeftMillis(nowMillis), fits, 0, granted, bounds);
    }

    @Override
    public Update writeTo(Batch batch) {
        long sentHeld = held();
        batch.add(KIND).addKey(Keys.leasesOf(name()));
        batch.add((double) untold.spent).add((double) untold.granted);
        batch.add((double) seenMadeAtMillis).add((double) seenSpent).add((double) granted);
        batch.add((double) sentHeld).add((double) (sentHeld - unspent())).add(ownBounds());
        Changes sent = untold;
        long sentChange = ownChange;
        untold = new Changes();
        return new Update() {
            @Override
            public void applied(ByteBuffer reply, long nowMillis) {
                see(reply, ownChange - sentChange);
            }

            @Override
            public void notApplied() {
                untold.spent += sent.spent;
                untold.granted += sent.granted;
            }
        };
    }

    private void see(ByteBuffer reply, long changeSince) {
        seenSpent = (long) reply.getDouble();
        double usedThere = reply.getDouble();
        seenReserved = (long) reply.getDouble();
        seenMadeAtMillis = (long) reply.getDouble();
        granted = (long) reply.getDouble();
        used = Math.max(0, usedThere + (double) changeSince);
    }
}
