package io.olc.session.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.olc.limit.redis.Keys;
import io.olc.model.Clock;
import io.olc.model.settings.RedisConfig;
import io.olc.model.settings.Secret;
import io.olc.redis.RedisLink;
import io.olc.session.SessionKey;
import io.olc.session.history.HistoryStore.Lease;
import io.olc.session.history.HistoryStore.Terms;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

class RedisHistoryStoreTest {
    private static void until(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(15))
                .until(condition);
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class OnRedis extends HistoryStoreContract {
        final TestRedis redis;
        final List<RedisLink> links;
        private final RedisHistoryStore store;
        private final RedisHistoryStore other;

        OnRedis(TestRedis redis) {
            this.redis = redis;
            RedisConfig config = new RedisConfig(
                    new Secret(redis.url()), Duration.ofSeconds(2), RedisConfig.OnFailure.LOCAL, 1, null);
            links = Stream.generate(() -> new RedisLink(config)).limit(2).toList();
            store = new RedisHistoryStore(links.get(0));
            other = new RedisHistoryStore(links.get(1));
            links.forEach(RedisLink::start);
        }

        @BeforeEach
        void untilConnected() {
            until(() -> links.stream().noneMatch(RedisLink::degraded));
        }

        @AfterAll
        void stop() {
            links.forEach(RedisLink::close);
            redis.close();
        }

        @Override
        HistoryStore store() {
            return store;
        }

        @Override
        HistoryStore other() {
            return other;
        }

        @Override
        void untilExpired(SessionKey expiring, long ttlMillis) {
            String key = key("history", expiring.fingerprint());
            until(() -> redis.masterOf(key).commands().exists(key) == 0);
        }

        static String key(String kind, String owner) {
            return "olc:1:{" + Keys.tagOf(owner) + "}:" + kind + ":" + owner;
        }

        long millisLeft(String key) {
            return redis.masterOf(key).commands().pttl(key);
        }

        @Test
        void everyKeyExpires() {
            write(store, session, TERMS, turns(0, "one")).block();
            assertThat(List.of(
                            key("history", session.fingerprint()),
                            key("history-sizes", tenant),
                            key("history-ends", tenant)))
                    .allSatisfy(key -> assertThat(millisLeft(key)).isBetween(1L, TERMS.ttlMillis()));
        }

        @Test
        void historyLeavesRoomForOtherTenantsAndForLimits() {
            PackedTranscript large = noise(200_000);
            long most = 8 << 20;
            redis.masters().forEach(master -> master.commands().configSet("maxmemory", String.valueOf(most)));
            try {
                assertThat(fill(store, "greedy" + tenant, UNCAPPED, large)).isBetween(3, 20);
                write(other, session, UNCAPPED, large).block();

                fill(store, "sole" + tenant, new Terms(1L << 40, 60_000, true), large);
                assertThat(redis.masters())
                        .allSatisfy(master -> assertThat(Long.parseLong(StringUtils.substringBetween(
                                        master.commands().info("memory"), "used_memory:", "\r")))
                                .isLessThan(most * 7 / 8));
                write(other, session, UNCAPPED, turns(0)).block();
            } finally {
                redis.masters().forEach(master -> master.commands().configSet("maxmemory", "0"));
            }
        }

        @Test
        void aLeaseIsRenewedAndOnceLapsedCannotCommit() {
            Lease lease = store.begin(session, TERMS).block();
            String key = key("turn", session.fingerprint());
            assertThat(millisLeft(key)).isBetween(1L, 10_000L);
            redis.masterOf(key).commands().pexpire(key, 5000);
            store.tick();
            until(() -> millisLeft(key) > 5000);

            redis.masterOf(key).commands().del(key);
            write(other, session, TERMS, turns(0, "fresh")).block();
            assertRefused(lease.commit(turns(0, "stale")), HistoryRefusals.LAPSED);
            assertThat(texts(store.read(session).block())).containsExactly("fresh");
        }
    }

    @Nested
    class Standalone extends OnRedis {
        Standalone() {
            super(TestRedis.standalone());
        }

        @Test
        void turnsTakenWhileRedisIsAwayJoinThoseOfOtherReplicas() {
            FallbackHistoryStore first = new FallbackHistoryStore(store(), Clock.SYSTEM, 1 << 20);
            FallbackHistoryStore second = new FallbackHistoryStore(other(), Clock.SYSTEM, 1 << 20);
            long later = Clock.SYSTEM.epochMillis() + 60_000;
            write(first, session, TERMS, turns(0, "before")).block();
            redis.kill();
            assertRefused(store().begin(session, TERMS), HistoryRefusals.AWAY);

            Lease away = first.begin(session, TERMS).block();
            assertThat(texts(away.kept())).containsExactly("before");
            assertRefused(first.begin(session, TERMS), HistoryRefusals.BUSY);
            away.commit(turns(later, "before", "on first")).block();
            write(second, session, TERMS, turns(later + 1, "on second")).block();
            assertRefused(write(second, session, TERMS, turns(later)), HistoryRefusals.AWAY);

            assertThat(fill(first, "greedy" + tenant, UNCAPPED, noise(50_000))).isEqualTo(5);
            write(first, session("b"), TERMS, turns(later, "beside the greedy")).block();

            redis.restart();
            untilConnected();
            second.writeBack().block();
            first.writeBack().block();
            assertThat(texts(other().read(session).block())).containsExactly("before", "on first", "on second");
        }
    }

    @Nested
    class Sentinel extends OnRedis {
        Sentinel() {
            super(TestRedis.sentinel());
        }
    }

    @Nested
    class Cluster extends OnRedis {
        Cluster() {
            super(TestRedis.cluster(3));
        }
    }
}
