package io.olc.limit.redis;

import static io.olc.limit.TestLimits.per;
import static io.olc.limit.TestLimits.quota;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.olc.limit.Counter;
import io.olc.limit.Tokens;
import io.olc.model.Unit;
import io.olc.model.settings.RedisConfig;
import io.olc.model.settings.Secret;
import io.olc.redis.RedisLink;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.util.List;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

class QuotaRestoreTest {
    @Test
    void everyQuotaIsPutBackAThousandATick() {
        try (TestRedis redis = TestRedis.standalone()) {
            var config = new RedisConfig(
                    new Secret(redis.url()), Duration.ofSeconds(5), RedisConfig.OnFailure.LOCAL, 1, null);
            try (RedisLink link = new RedisLink(config)) {
                RedisLimitStore store = new RedisLimitStore(link, config);
                link.start();
                await().until(() -> !store.degraded());
                store.tick();
                for (int user = 0; user < 2500; user++) {
                    Counter counter = per(quota(Unit.REQUESTS, 5), "tenant", user);
                    store.take(List.of(counter), Tokens.NONE).join().hold().settle(Tokens.NONE);
                }
                await().until(store::caughtUp);

                redis.commands().flushall();

                var counts = new TreeSet<>(List.of(0));
                await().pollInSameThread().atMost(Duration.ofSeconds(30)).until(() -> {
                    store.tick();
                    await().until(store::caughtUp);
                    counts.add(redis.commands().keys("*:quota:*").size());
                    return counts.last() == 2500;
                });
                assertThat(counts).containsExactly(0, 1000, 2000, 2500);
            }
        }
    }
}
