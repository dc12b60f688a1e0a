package io.olc.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.Priority;
import io.olc.pool.cache.Affinity;
import io.olc.pool.fleet.PoolReport;
import io.olc.pool.fleet.SharedPrompts;
import io.olc.pool.fleet.SlotLease;
import io.olc.pool.place.PoolDemand;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class BoardTest extends LinkFixture {
    private static final Duration LONG = Duration.ofMinutes(1);

    private final TestRedis redis = closing(TestRedis.standalone(TestRedis.Option.ACL));
    private final RedisLink a = connected(redis);
    private final RedisLink b = connected(redis);

    @Test
    void theOthersReadAReportAsItWasWritten() {
        var totals = new PoolReport.Totals(4, 3, 2, 1);
        var prompt = new SharedPrompts.Use(
                1, new Affinity(Long.MIN_VALUE, List.of(new Affinity.Prefix(Long.MAX_VALUE, 0.1))), 9_000, -1, true);
        var report = new PoolReport(
                -7,
                true,
                List.of(new PoolReport.OfPriority(1, Double.NEGATIVE_INFINITY, 5, totals)),
                List.of(new PoolReport.OfTenant(
                        Priority.BATCH,
                        "équipe \"1\"",
                        new PoolReport.Service(1 / 3.0, 0),
                        new PoolReport.Service(1e18, 1),
                        2,
                        totals)),
                List.of(new PoolReport.Waiter(Priority.STANDARD, "agents", 9_000, 12)),
                Map.of(
                        "http://vllm:8000",
                        new PoolReport.OfEndpoint(
                                List.of(1),
                                List.of(2L),
                                3,
                                List.of(4L),
                                new SlotLease.Claim(5, 6),
                                new SharedPrompts.Uses(List.of(prompt), 7))),
                new PoolDemand.Traffic(5, 2, 1));

        assertThat(exchange(a, report, LONG)).isEmpty();
        assertThat(exchange(b, report, LONG)).isEqualTo(Map.of(a.replica(), report));
    }

    @Test
    void aNoticeIsReplacedAndThenExpires() {
        exchange(a, "first", LONG);
        exchange(a, "second", LONG);
        assertThat(exchange(b, "other", LONG)).isEqualTo(Map.of(a.replica(), "second"));

        exchange(a, "last", Duration.ofSeconds(1));
        until(() -> exchange(b, "other", LONG).isEmpty());
        assertThat(redis.commands().hkeys("olc:1:{0}:test")).containsExactly(b.replica());
    }

    @Test
    void aNoticeThatCannotBeReadIsLeftOut() {
        exchange(a, "not a number", LONG);

        assertThat(exchange(b, 1, LONG)).isEmpty();
    }

    @Test
    void aFullRedisIsAnOutageThatPasses() {
        exchange(a, "kept", LONG);
        redis.commands().configSet("maxmemory", "1");
        assertThat(exchange(b, "refused", LONG)).isNull();

        redis.commands().configSet("maxmemory", "0");
        assertThat(exchange(healthy(b), "taken", LONG)).containsOnlyKeys(a.replica());
    }

    @SuppressWarnings("unchecked")
    private static <N> Map<String, N> exchange(RedisLink link, N notice, Duration lifetime) {
        return new Board<>(link, "test", (Class<N>) notice.getClass())
                .exchange(notice, lifetime)
                .block();
    }
}
