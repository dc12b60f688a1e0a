package io.olc.limit.redis;

import io.olc.limit.Limit;
import io.olc.limit.LimitStore;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.limit.redis.SharedCounter.Reservation;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What one call has of the counters of one shard. Its changes go to Redis with the batcher's next batch. */
final class SharedHold implements LimitStore.Hold {
    private final ShardBatchers batchers;
    private final List<Reservation> stakes = new ArrayList<>(4);

    SharedHold(ShardBatchers batchers) {
        this.batchers = batchers;
    }

    void add(Reservation stake) {
        stakes.add(stake);
    }

    @Override
    public CompletableFuture<List<Reading>> extend(Tokens used, Tokens reservation) {
        synchronized (batchers.lock) {
            TopUp topUp = new TopUp();
            for (Reservation stake : stakes) {
                topUp.raises |= reservation.in(stake.limit.unit()) > stake.charged;
                recharge(stake, reservation.in(stake.limit.unit()), used.in(stake.limit.unit()), false);
                if (stake.limit.kind() != Limit.Kind.WINDOW) {
                    topUp.add(stake.counter, stake.limit);
                }
            }
            ShardBatcher batcher = topUp.counters.isEmpty()
                    ? null
                    : batchers.of(stakes.get(0).counter.tag());
            // A call that began before Redis was known to be a Cluster may have counters on several shards.
            if (batcher == null
                    || !batcher.open()
                    || stakes.stream().anyMatch(stake -> batchers.of(stake.counter.tag()) != batcher)) {
                return CompletableFuture.completedFuture(topUp.withoutRedis());
            }
            batcher.ask(topUp);
            return topUp.answer;
        }
    }

    @Override
    public void end(Tokens used, boolean counted) {
        synchronized (batchers.lock) {
            for (Reservation stake : stakes) {
                long charged = counted ? used.in(stake.limit.unit()) : 0;
                recharge(stake, charged, charged, true);
                stake.counter.leave();
            }
        }
    }

    private void recharge(Reservation stake, long charged, long spent, boolean last) {
        if (stake.counter.recharge(stake, charged, spent, last, batchers.clock.epochMillis())) {
            stake.counter.forgetRefusal();
            batchers.tell(stake.counter);
        }
        stake.charged = charged;
        stake.spent = spent;
    }

    /** Reads the counters once the top-up is in them. */
    private final class TopUp extends PendingRead {
        boolean raises;

        TopUp() {
            super(batchers, Tokens.NONE);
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
