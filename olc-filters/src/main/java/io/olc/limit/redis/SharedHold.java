package io.olc.limit.redis;

import io.olc.limit.Limit;
import io.olc.limit.LimitStore;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.limit.redis.SharedCounter.Stake;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What one call has of the counters of one lane. Its changes go to Redis with the lane's next batch. */
final class SharedHold implements LimitStore.Hold {
    private final Lanes lanes;
    private final List<Stake> stakes = new ArrayList<>(4);

    SharedHold(Lanes lanes) {
        this.lanes = lanes;
    }

    void add(Stake stake) {
        stakes.add(stake);
    }

    @Override
    public CompletableFuture<List<Reading>> extend(Tokens used, Tokens reservation) {
        synchronized (lanes.lock) {
            TopUp topUp = new TopUp();
            for (Stake stake : stakes) {
                topUp.raises |= reservation.in(stake.limit.unit()) > stake.charged;
                recharge(stake, reservation.in(stake.limit.unit()), used.in(stake.limit.unit()), false);
                if (stake.limit.kind() != Limit.Kind.WINDOW) {
                    topUp.add(stake.counter, stake.limit);
                }
            }
            Lane lane = topUp.counters.isEmpty()
                    ? null
                    : lanes.of(stakes.get(0).counter.tag());
            // A call that began before Redis was known to be a Cluster may have counters on several shards.
            if (lane == null
                    || !lane.open()
                    || stakes.stream().anyMatch(stake -> lanes.of(stake.counter.tag()) != lane)) {
                return CompletableFuture.completedFuture(topUp.withoutRedis());
            }
            lane.ask(topUp);
            return topUp.answer;
        }
    }

    @Override
    public void end(Tokens used, boolean counted) {
        synchronized (lanes.lock) {
            for (Stake stake : stakes) {
                long charged = counted ? used.in(stake.limit.unit()) : 0;
                recharge(stake, charged, charged, true);
                stake.counter.leave();
            }
        }
    }

    private void recharge(Stake stake, long charged, long spent, boolean last) {
        if (stake.counter.recharge(stake, charged, spent, last, lanes.clock.epochMillis())) {
            stake.counter.forgetRefusal();
            lanes.tell(stake.counter);
        }
        stake.charged = charged;
        stake.spent = spent;
    }

    /** Reads the counters once the top-up is in them. */
    private final class TopUp extends Peek {
        boolean raises;

        TopUp() {
            super(lanes, Tokens.NONE);
        }

        @Override
        List<Reading> answered(List<Reading> readings, long nowMillis, boolean late) {
            if (raises) {
                stakes.forEach(stake -> stake.counter.toppedUp(stake, nowMillis));
            }
            return readings.stream().map(Reading::fitting).toList();
        }
    }
}
