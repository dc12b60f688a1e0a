package io.olc.limit.redis;

import io.olc.limit.Limit;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.limit.local.CounterGroup;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A rate; see {@code bucket.lua}. */
final class SharedBucket extends SharedCounter {
    private static final int KIND = 1;

    private record Refund(long amount, long takenAtMillis) {}

    private double charge;
    /** Only of calls that Redis admitted, so an outage cannot make it grow far. */
    private List<Refund> refunds = List.of();

    /** What was used without Redis and has not yet drained from this replica's share. Only that is written back. */
    private double owed;

    private double owedDrainPerMilli;
    private long owedAtMillis;

    SharedBucket(CounterGroup group, String values) {
        super(group, values);
    }

    @Override
    void taken(Reservation stake, long amount, long nowMillis) {
        super.taken(stake, amount, nowMillis);
        stake.since = nowMillis;
    }

    @Override
    void toppedUp(Reservation stake, long nowMillis) {
        stake.since = nowMillis;
    }

    @Override
    boolean recharge(Reservation stake, long charged, long spent, boolean last, long nowMillis) {
        long more = charged - stake.charged;
        drain(nowMillis);
        change(more * Math.max(1, stake.localShares), stake.since);
        if (stake.localShares > 0) {
            drainOwed(nowMillis);
            // Capped, or calls that `allow` let through would block the whole cluster for as long as the outage was.
            owed = Math.max(0, Math.min(owed + (double) more, (double) Math.max(stake.limit.capacity(), charged)));
            owedDrainPerMilli = drainPerMilli / stake.localShares;
            stake.since = more > 0 ? nowMillis : stake.since;
        } else if (more > 0) {
            charge += (double) more;
            // Until Redis has it, none of it has drained.
            stake.since = Long.MAX_VALUE;
        } else if (more < 0) {
            giveBack(new Refund(-more, stake.since));
        }
        return more != 0;
    }

    private void giveBack(Refund refund) {
        refunds = refunds.isEmpty() ? new ArrayList<>(2) : refunds;
        refunds.add(refund);
    }

    private void drainOwed(long nowMillis) {
        owed = Math.max(0, owed - (double) Math.max(0, nowMillis - owedAtMillis) * owedDrainPerMilli);
        owedAtMillis = nowMillis;
    }

    @Override
    Reading readShare(Limit limit, Tokens reservation, int replicas, long nowMillis) {
        long needed = reservation.neededOf(limit.unit());
        // A call that is more than a share waits for an empty bucket.
        long neededOfView = Math.max(needed, Math.min(needed * replicas, limit.capacity()));
        boolean fits = fits(limit, neededOfView);
        return read(limit, fits ? used : used + (double) (neededOfView - needed), nowMillis, fits);
    }

    @Override
    public Update writeTo(Batch batch) {
        drainOwed(batch.sentAtMillis());
        double sentCharge = charge + owed;
        List<Refund> sentRefunds = refunds;
        batch.add(KIND).add(drainPerMilli).add(sentCharge).add(refunds.size());
        refunds.forEach(refund -> batch.add((double) refund.amount).add((double) refund.takenAtMillis));
        charge = 0;
        owed = 0;
        refunds = List.of();
        return new Update() {
            @Override
            public void applied(ByteBuffer reply, long nowMillis) {
                used = reply.getDouble() + owed;
                drainedAtMillis = nowMillis;
            }

            @Override
            public void notApplied() {
                charge += sentCharge;
                sentRefunds.forEach(SharedBucket.this::giveBack);
            }
        };
    }
}
