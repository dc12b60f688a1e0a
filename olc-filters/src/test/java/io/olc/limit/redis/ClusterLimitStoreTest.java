package io.olc.limit.redis;

import io.olc.testing.TestRedis;

class ClusterLimitStoreTest extends SharedStoreContract {
    @Override
    TestRedis newRedis() {
        return TestRedis.cluster(3);
    }
}
