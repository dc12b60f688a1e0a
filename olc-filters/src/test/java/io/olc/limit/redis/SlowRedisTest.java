package io.olc.limit.redis;

import static io.olc.limit.TestLimits.quota;
import static io.olc.limit.TestLimits.rate;
import static io.olc.limit.TestLimits.slots;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.limit.Counter;
import io.olc.limit.LimitStore.Result;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.model.Price;
import io.olc.model.Unit;
import io.olc.model.settings.RedisConfig;
import io.olc.model.settings.Secret;
import io.olc.redis.RedisLink;
import io.olc.testing.Relay;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Replies are held back, so each call's batch leaves while the earlier ones are unanswered. */
class SlowRedisTest {
    private static final Tokens TEN = new Tokens(10, 0);

    private final TestRedis redis = TestRedis.standalone(TestRedis.Option.ACL);
    private final Relay relay = new Relay(redis.port());
    private final RedisConfig config =
            new RedisConfig(new Secret(redis.url(relay)), Duration.ofSeconds(4), RedisConfig.OnFailure.DENY, 1, null);
    private final RedisLink link = new RedisLink(config);
    private final RedisLimitStore store = new RedisLimitStore(link, config);

    @BeforeEach
    void connect() {
        link.start();
        until(() -> !store.degraded());
        store.tick();
    }

    @AfterEach
    void close() {
        link.close();
        relay.close();
        redis.close();
    }

    @Test
    void slotsAreExactAcrossUnansweredBatches() {
        assertThat(admitted(List.of(slots(3)), TEN, 5)).containsExactly(true, true, true, false, false);
    }

    @Test
    void reservationsAreExactAcrossUnansweredBatches() {
        List<Counter> quota = List.of(quota(Unit.TOKENS, 30));
        assertThat(admitted(quota, TEN, 5)).containsExactly(true, true, true, false, false);
        assertThat(used(quota)).containsExactly(30L);
    }

    @Test
    void boundsAreExactAcrossUnansweredBatches() {
        Tokens unstreamed = new Tokens(1, 1, 1, 400, 0, 0, Price.FREE);
        List<Counter> oneByOne = List.of(quota(Unit.OUTPUT_TOKENS, 1000));
        List<Boolean> expected = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            expected.add(store.take(oneByOne, unstreamed).join().hold() != null);
        }
        assertThat(admitted(List.of(quota(Unit.TOKENS, 1005)), unstreamed, 5))
                .contains(true, false)
                .isEqualTo(expected);
    }

    @Test
    void batchesWhoseRepliesAreLostCountOnce() {
        List<Counter> counters = List.of(quota(Unit.TOKENS, 1000), rate(Unit.TOKENS, 1, 3_600_000, 1000), slots(9));
        List<Result> running = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            running.add(store.take(counters, TEN).join());
        }
        relay.holdReplies();
        for (Result call : running) {
            inABatch(() -> call.hold().settle(new Tokens(25, 0)));
        }
        List<CompletableFuture<Result>> cutOff = new ArrayList<>();
        inABatch(() -> cutOff.add(store.take(counters, TEN)));
        relay.cut();
        relay.resume();

        assertThat(cutOff.get(0).join().hold()).isNull();
        until(() -> {
            store.tick();
            return store.caughtUp() && !store.degraded();
        });
        assertThat(used(counters)).containsExactly(100L, 100L, 0L);
    }

    @Test
    void aBatchThatFollowsALostOneIsSentAgainWithTheWholeLease() {
        List<Counter> slots = List.of(slots(2));
        relay.holdReplies();
        List<CompletableFuture<Result>> calls = new ArrayList<>();
        inABatch(() -> calls.add(store.take(slots, TEN)));
        redis.commands().flushall();
        inABatch(() -> calls.add(store.take(slots, TEN)));
        inABatch(() -> calls.add(store.take(slots, TEN)));
        relay.resume();

        assertThat(calls)
                .map(CompletableFuture::join)
                .allMatch(call -> !call.readings().isEmpty());
        assertThat(calls).map(call -> call.join().hold() != null).containsExactly(true, true, false);
    }

    private List<Boolean> admitted(List<Counter> counters, Tokens reservation, int count) {
        relay.holdReplies();
        List<CompletableFuture<Result>> calls = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            inABatch(() -> calls.add(store.take(counters, reservation)));
        }
        assertThat(calls).noneMatch(CompletableFuture::isDone);
        relay.resume();
        assertThat(calls)
                .as("Redis decided each")
                .allMatch(call -> !call.join().readings().isEmpty());
        return calls.stream().map(call -> call.join().hold() != null).toList();
    }

    /** Returns once Redis has run one more batch. Each reads or writes a receipt. */
    private void inABatch(Runnable change) {
        List<String> before = receiptCommands();
        synchronized (store.table()) {
            change.run();
        }
        until(() -> !receiptCommands().equals(before));
    }

    private List<String> receiptCommands() {
        return redis.commands()
                .info("commandstats")
                .lines()
                .filter(line -> line.matches("cmdstat_h[gs]et:.*"))
                .toList();
    }

    private List<Long> used(List<Counter> counters) {
        return store.peek(counters, Tokens.NONE).join().stream()
                .map(Reading::usedWhole)
                .toList();
    }

    private static void until(Callable<Boolean> condition) {
        Awaitility.await().pollInterval(Duration.ofMillis(5)).until(condition);
    }
}
