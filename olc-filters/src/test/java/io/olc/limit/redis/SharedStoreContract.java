package io.olc.limit.redis;

import io.olc.limit.LimitStore;
import io.olc.limit.LimitStoreContract;
import io.olc.model.ManualClock;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;

/** The contract, on a real Redis of any topology. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class SharedStoreContract extends LimitStoreContract {
    private TestRedis redis;
    private VirtualTimeStores stores;
    ManualClock clock;
    RedisLimitStore store;

    abstract TestRedis newRedis();

    @BeforeAll
    void startRedis() {
        redis = newRedis();
        stores = new VirtualTimeStores(redis.url());
    }

    @AfterAll
    void stopRedis() {
        stores.close();
        redis.close();
    }

    @Override
    protected LimitStore newStore(Instant now) {
        if (store != null) {
            VirtualTimeStores.awaitCaughtUp(store);
        }
        redis.masters().forEach(master -> master.commands().flushall());
        clock = new ManualClock(now);
        store = stores.on(clock);
        return store;
    }

    @Override
    protected void advance(Duration by) {
        VirtualTimeStores.awaitCaughtUp(store);
        clock.advance(by);
    }
}
