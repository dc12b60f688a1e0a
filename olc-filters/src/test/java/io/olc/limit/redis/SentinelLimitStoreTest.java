package io.olc.limit.redis;

import io.olc.testing.TestRedis;

class SentinelLimitStoreTest extends SharedStoreContract {
    @Override
    TestRedis newRedis() {
        return TestRedis.sentinel();
    }
}
