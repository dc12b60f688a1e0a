package io.olc.limit.redis;

import static io.olc.limit.TestLimits.ask;
import static io.olc.limit.TestLimits.per;
import static io.olc.limit.TestLimits.quota;
import static io.olc.limit.TestLimits.spend;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.api.sync.RedisCommands;
import io.olc.limit.ClockWatch;
import io.olc.limit.Demand;
import io.olc.model.ManualClock;
import io.olc.model.Unit;
import io.olc.model.settings.RedisConfig;
import io.olc.model.settings.Reset;
import io.olc.model.settings.Secret;
import io.olc.redis.RedisLink;
import io.olc.redis.RedisMemory;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Quotas and totals end when the gateway says so, and never by eviction or by a jump of the clock. */
class EvictionTest {
    private final ManualClock clock = new ManualClock(Instant.parse("2027-01-06T12:30:00Z"));
    private final ClockWatch watch = new ClockWatch(clock);
    private TestRedis redis;
    private RedisLink link;
    private VirtualTimeStores stores;
    private RedisLimitStore store;
    private KeySweeper sweeper;

    private void start(TestRedis server) {
        redis = server;
        link = new RedisLink(
                new RedisConfig(new Secret(redis.url()), Duration.ofSeconds(5), RedisConfig.OnFailure.LOCAL, 1, null));
        link.start();
        await().until(() -> !link.degraded());
        stores = new VirtualTimeStores(redis.url());
        store = stores.on(clock);
        sweeper = new KeySweeper(link, watch, Map.of("usage", 400, "usage-hours", 2));
    }

    @AfterEach
    void stop() {
        stores.close();
        link.close();
        redis.close();
    }

    private List<String> keys(String pattern) {
        return redis.masters().stream()
                .flatMap(master -> master.commands().keys(pattern).stream())
                .toList();
    }

    private void addTotals(String day) {
        SharedSums sums = new SharedSums(link, watch);
        sums.add(LocalDate.parse(day), List.of(Map.of("t:m:requests", 1L), Map.of("t:m:s:requests", 1L)));
        await().until(sums::caughtUp);
    }

    private List<String> resetsLeftAfter(Duration time) {
        clock.advance(time);
        sweeper.sweep();
        return keys("*quota:*").stream()
                .map(key -> key.split(":", -1)[5])
                .distinct()
                .toList();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachIsRemovedOnceItsPeriodIsOverInEveryZone(boolean cluster) {
        start(cluster ? TestRedis.cluster(3, TestRedis.Option.ACL) : TestRedis.standalone(TestRedis.Option.ACL));
        for (int tenant = 0; tenant < 20; tenant++) {
            for (Reset reset : Reset.values()) {
                // A running call, so that each has its leases beside it.
                ask(store, Demand.ofInput(1), per(quota(Unit.TOKENS, 9, reset, "Etc/GMT+12"), "t:" + tenant, "}:"));
            }
        }
        addTotals("2025-12-10");
        String hours = "olc:1:{1}:usage-hours-writers:2027-01-05";
        redis.masterOf(hours).commands().hset(hours, "writer", "1");
        addTotals("2027-01-06");

        clock.jump(Duration.ofDays(40));
        sweeper.sweep();
        clock.jump(Duration.ofDays(-40));
        assertThat(keys("*quota:*")).hasSize(20 * 5 * 2);

        assertThat(resetsLeftAfter(Duration.ofMinutes(29))).hasSize(5);
        assertThat(resetsLeftAfter(Duration.ofHours(23))).containsOnly("day", "week", "month", "never");
        assertThat(resetsLeftAfter(Duration.ofHours(8))).containsOnly("week", "month", "never");
        // Redis itself expires the index, and its clock has not moved.
        redis.masters()
                .forEach(master -> master.commands().keys("*usage-index:*").forEach(master.commands()::del));
        assertThat(keys("*usage*2025-12-10")).hasSize(3);
        assertThat(keys("*usage-hours*")).hasSize(1);
        assertThat(resetsLeftAfter(Duration.ofDays(5))).containsOnly("month", "never");
        assertThat(resetsLeftAfter(Duration.ofDays(21))).containsOnly("never");
        assertThat(keys("*usage*2025-12-10")).isEmpty();
        assertThat(keys("*usage-hours*")).isEmpty();
        assertThat(keys("*usage*2027-01-06")).hasSize(3);
    }

    @Test
    void theyOutliveAVolatilePolicyAlsoIfTheFirstVersionWroteThem() {
        start(TestRedis.standalone());
        RedisCommands<String, String> commands = redis.commands();
        for (int user = 0; user < 1200; user++) {
            commands.setex("olc:1:{" + user % 7 + "}:quota:tokens:month:old:t:" + user + ":2027-01-01", 9999, "spent");
        }
        sweeper.sweep();
        spend(store, quota(Unit.TOKENS, 9, Reset.MONTH, "UTC"), 5);
        ask(store, Demand.ofInput(1), quota(Unit.TOKENS, 9, Reset.DAY, "UTC"));
        addTotals("2027-01-06");
        RedisMemory memory = new RedisMemory(link);
        memory.read();
        assertThat(memory.usedRatio()).isZero();

        commands.configSet(Map.of("maxmemory", "1", "maxmemory-policy", "volatile-lru"));
        await().until(() -> link.degraded() && keys("*usage-part*").isEmpty());

        assertThat(keys("*quota:*")).hasSize(1203);
        assertThat(keys("*usage*2027-01-06")).hasSize(3);
        memory.read();
        assertThat(memory.usedRatio()).isGreaterThan(1);
        assertThat(memory.evictedKeys()).isPositive();
        assertThat(memory.evictsAnyKey()).isFalse();
        // Only a sweep can make room now.
        assertThat(resetsLeftAfter(Duration.ofDays(30))).isEmpty();

        commands.configSet(Map.of("maxmemory", "1gb", "maxmemory-policy", "allkeys-lru"));
        memory.read();
        assertThat(memory.evictsAnyKey()).isTrue();
    }

    @Test
    void keysOfOtherKindsAreLeftAlone() {
        start(TestRedis.standalone());
        List<String> others = List.of("other:1:{1}:usage:2001-01-01", "olc:1:{1}:usage:someday", "olc:1:{1}:lease");
        others.forEach(key -> redis.commands().setex(key, 9999, "x"));
        resetsLeftAfter(Duration.ofDays(2));
        assertThat(others).allMatch(key -> redis.commands().ttl(key) > 0);
    }
}
