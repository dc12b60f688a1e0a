package io.olc.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.RestoreArgs;
import io.olc.limit.ClockWatch;
import io.olc.limit.redis.Keys;
import io.olc.limit.redis.SharedSums;
import io.olc.model.ManualClock;
import io.olc.model.Usage;
import io.olc.model.settings.RedisConfig;
import io.olc.model.settings.Secret;
import io.olc.redis.RedisLink;
import io.olc.testing.Relay;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RedisUsageTotalsTest {
    private static final Instant NOW = Instant.parse("2026-03-10T12:00:00Z");
    private static final LocalDate TODAY = LocalDate.parse("2026-03-10");
    private static final LocalDate FIRST = TODAY.minusDays(5);
    private static final List<String> NAMES = List.of("a", "a:b", "b:requests", "org/llama 3+", "{模型}%41", "llama");
    private static final TestRedis redis = TestRedis.standalone(TestRedis.Option.ACL);

    private final ManualClock clock = new ManualClock(NOW);
    private final LocalUsageTotals truth = new LocalUsageTotals(() -> ZoneOffset.UTC);
    private final Random random = new Random(1);
    private final List<Replica> running = new ArrayList<>();

    private final class Replica {
        final RedisLink link;
        final RedisUsageTotals totals;

        Replica() {
            this(redis.url(), 1_000_000);
        }

        Replica(String url, long rememberedFields) {
            link = new RedisLink(
                    new RedisConfig(new Secret(url), Duration.ofSeconds(5), RedisConfig.OnFailure.LOCAL, 1, null));
            totals = new RedisUsageTotals(
                    new SharedSums(link, new ClockWatch(clock), rememberedFields), () -> ZoneOffset.UTC, clock);
            link.start();
            running.add(this);
        }

        void serve(int calls, int days) {
            for (int i = 1; i <= calls; i++) {
                var usage = new Usage(
                        random.nextInt(1000),
                        random.nextInt(2),
                        1 + random.nextInt(50),
                        random.nextBoolean(),
                        i % 7 == 0 ? i : 0);
                UsageRecord call = TestRecords.call(
                        NOW.minus(Duration.ofDays(random.nextInt(days))),
                        pick(NAMES) + random.nextInt(1 + calls / 200),
                        i % 9 == 0 ? null : pick(NAMES),
                        pick(List.of(Outcome.values())),
                        usage);
                totals.add(call);
                truth.add(call);
            }
            totals.tick();
        }

        void stop() {
            running.remove(this);
            link.close();
        }
    }

    @BeforeEach
    void empty() {
        redis.commands().flushall();
    }

    @AfterEach
    void stopReplicas() {
        List.copyOf(running).forEach(Replica::stop);
    }

    @AfterAll
    static void stopRedis() {
        redis.close();
    }

    private <T> T pick(List<T> options) {
        return options.get(random.nextInt(options.size()));
    }

    private void eventually(Runnable assertion) {
        await().atMost(Duration.ofSeconds(30))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .ignoreExceptions()
                .untilAsserted(() -> {
                    running.forEach(replica -> replica.totals.tick());
                    assertion.run();
                });
    }

    private UsageTotals.Export export() {
        return running.get(0).totals.export(FIRST, LocalDate.MAX).block();
    }

    private void awaitExact() {
        var exact = new UsageTotals.Export(truth.read(FIRST, LocalDate.MAX).block(), List.of());
        assertThat(exact.totals()).isNotEmpty();
        eventually(() -> assertThat(export()).isEqualTo(exact));
        eventually(() ->
                assertThat(running).allMatch(replica -> replica.totals.sums().caughtUp()));
    }

    /** Returns what takes Redis back to this moment, as an old snapshot or a lagging replica does. */
    private static Runnable snapshot() {
        Map<String, byte[]> dumps = new HashMap<>();
        redis.commands()
                .keys("*:usage*")
                .forEach(key -> dumps.put(key, redis.commands().dump(key)));
        return () -> {
            redis.commands().multi();
            redis.commands().flushall();
            dumps.forEach((key, dump) -> redis.commands().restore(key, dump, new RestoreArgs()));
            redis.commands().exec();
        };
    }

    private static void delete(String pattern) {
        redis.commands().del(redis.commands().keys(pattern).toArray(String[]::new));
    }

    /** It has then checked the day on which a replica wrote, since that was its last write. */
    private void awaitWitness(Replica witness) {
        witness.serve(1, 1);
        awaitExact();
    }

    @Test
    void theyAgreeWithLocalTotalsWhateverTheNames() {
        Replica replica = new Replica();
        for (int i = 0; i < 8; i++) {
            replica.serve(250, 4);
        }
        awaitExact();
        assertThat(replica.totals.sums().losses()).isZero();
    }

    @Test
    void replicasPutBackExactlyWhatWasLostWhileTheyGoOn() {
        List<Replica> both = List.of(new Replica(), new Replica());
        List<Runnable> losses = new ArrayList<>(List.of(redis.commands()::flushall));
        for (int round = 0; round < 3; round++) {
            both.forEach(replica -> replica.serve(1000, 2));
            awaitExact();
            losses.add(snapshot());
            both.forEach(replica -> replica.serve(50, 2));
            losses.get(round % 2 == 0 ? round + 1 : random.nextInt(round)).run();
            both.forEach(replica -> replica.serve(50, 2));
            // Also in the midst of the repair.
            pick(losses).run();
        }
        awaitExact();
        assertThat(both).anyMatch(replica -> replica.totals.sums().losses() > 0);
    }

    @Test
    void anAdditionWhoseReplyIsLostCountsOnce() {
        try (Relay relay = new Relay(redis.port())) {
            Replica replica = new Replica(redis.url(relay), 1_000_000);
            awaitWitness(replica);
            relay.dropReplyTo(":input");
            replica.serve(20, 1);
            awaitExact();
            replica.stop();
        }
    }

    @Test
    void aStoppedReplicasLostPartIsReportedEvenAfterItsWitnessHasGone() {
        Replica gone = new Replica();
        gone.serve(20, 1);
        awaitExact();
        Runnable goBack = snapshot();
        gone.serve(1, 1);
        awaitExact();
        Replica witness = new Replica();
        awaitWitness(witness);
        gone.stop();

        goBack.run();
        assertThat(export().shortDays()).containsExactly(TODAY);
        witness.serve(100, 1);
        eventually(() -> assertThat(witness.totals.sums().caughtUp()).isTrue());
        witness.stop();
        new Replica();
        eventually(() -> assertThat(export().shortDays()).containsExactly(TODAY));
    }

    @Test
    void whatAReplicaHasNoRoomToRememberIsReportedWhenLost() {
        Replica replica = new Replica(redis.url(), 0);
        replica.serve(20, 1);
        eventually(() -> {
            replica.serve(1, 1);
            await().pollDelay(Duration.ofMillis(50)).until(replica.totals.sums()::caughtUp);
            assertThat(redis.commands().keys("*:usage-part:*")).hasSizeGreaterThan(1);
        });
        awaitExact();
        redis.commands().flushall();
        eventually(() -> assertThat(replica.totals.sums().losses()).isPositive());
        assertThat(export().shortDays()).containsExactly(TODAY);
    }

    @Test
    void evictingAPartOrTheTotalsAloneCostsNothing() {
        List<Replica> both = List.of(new Replica(), new Replica());
        for (String pattern : List.of("*:usage-part:*", "*:usage:*")) {
            both.forEach(replica -> replica.serve(20, 1));
            awaitExact();
            delete(pattern);
        }
        awaitExact();
    }

    @Test
    void aStaleRedisThatHasEvictedThePartIsReportedAndNotAddedToTwice() {
        Replica replica = new Replica();
        awaitWitness(replica);
        List<Total> before = export().totals();
        delete("*:usage-part:*");
        Runnable goBack = snapshot();
        awaitWitness(replica);
        goBack.run();
        eventually(() -> assertThat(replica.totals.sums().losses()).isPositive());
        eventually(() -> assertThat(replica.totals.sums().caughtUp()).isTrue());
        assertThat(export()).isEqualTo(new UsageTotals.Export(before, List.of(TODAY)));
    }

    @Test
    void totalsOfTheFirstVersionLoseTheirExpiryAndAreMissedWhenLost() {
        LocalDate longAgo = TODAY.minusDays(300);
        String key = "olc:1:{" + Keys.tagOf("usage:" + longAgo) + "}:usage:" + longAgo;
        redis.commands().hset(key, "team:m:requests", "7");
        redis.commands().expire(key, Duration.ofDays(100));
        Replica replica = new Replica();
        eventually(() -> assertThat(redis.commands().ttl(key)).isEqualTo(-1));
        assertThat(replica.totals.export(longAgo, TODAY).block().totals()).hasSize(1);
        awaitWitness(replica);

        redis.commands().flushall();
        eventually(
                () -> assertThat(replica.totals.export(longAgo, TODAY).block().shortDays())
                        .containsExactly(longAgo));
    }

    @Test
    void aClockThatJumpsAheadAndBackLeavesThemRestorable() {
        Replica replica = new Replica();
        awaitWitness(replica);
        clock.jump(Duration.ofDays(4000));
        replica.totals.tick();
        clock.jump(Duration.ofDays(-4000));
        redis.commands().flushall();
        awaitExact();
    }
}
