package io.olc.tenant;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.olc.model.Digests;
import io.olc.model.ManualClock;
import io.olc.model.settings.RedisConfig;
import io.olc.model.settings.Secret;
import io.olc.redis.RedisLink;
import io.olc.testing.TestRedis;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RedisKeyLogTest {
    private static final String LOG = "olc:1:{0}:api-keys";
    private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
    private static TestRedis redis;
    private static RedisLink link;

    private final ManualClock clock = new ManualClock(NOW);

    @BeforeAll
    static void startRedis() {
        redis = TestRedis.standalone(TestRedis.Option.ACL);
        link = linkTo(redis);
    }

    private static RedisLink linkTo(TestRedis server) {
        var opened = new RedisLink(new RedisConfig(
                new Secret(server.url()), Duration.ofSeconds(10), RedisConfig.OnFailure.LOCAL, 1, null));
        opened.start();
        Awaitility.await().until(() -> !opened.degraded());
        return opened;
    }

    @AfterAll
    static void stopRedis() {
        link.close();
        redis.close();
    }

    @BeforeEach
    void emptyRedis() {
        redis.commands().flushall();
    }

    private RedisKeyLog replica() {
        var replica = new RedisKeyLog(new CreatedKeys(clock), link);
        replica.tend();
        return replica;
    }

    private static CreatedKey key(int number) {
        return new CreatedKey(Digests.sha256Hex("sk-" + number), "équipe \"a\" {1}", NOW, null, null, null, null);
    }

    private static List<CreatedKey> keys(int from, int to) {
        return IntStream.range(from, to).mapToObj(RedisKeyLogTest::key).toList();
    }

    private static Set<CreatedKey> known(RedisKeyLog replica) {
        return replica.keys().all().map(KnownKey::key).collect(Collectors.toSet());
    }

    @Test
    void replicasPutBackOnceWhatAnEmptyRedisLacksWithRevocationsFirst() throws IOException {
        RedisKeyLog one = replica();
        one.add(keys(0, 1000));
        one.add(keys(1000, 1200));
        one.add(List.of(key(7).revoking(NOW)));
        RedisKeyLog other = replica();
        assertThat(known(other)).hasSize(1200).contains(key(7).revoking(NOW));

        redis.commands().flushall();
        one.tend();
        other.tend();

        assertThat(redis.commands().llen(LOG)).isEqualTo(1200);
        assertThat(redis.commands().lindex(LOG, 0)).contains("revoked");
        assertThat(redis.commands().pttl(LOG)).isEqualTo(-1);
        assertThat(known(replica())).isEqualTo(known(other));
    }

    @Test
    void aRevocationWinsOverAStaleRedisEvenWhenNewWritesHideTheLoss() throws IOException {
        RedisKeyLog witness = replica();
        witness.add(keys(0, 2));
        byte[] snapshot = redis.commands().dump(LOG);
        witness.add(List.of(key(0).revoking(NOW)));

        redis.commands().del(LOG);
        redis.commands().restore(LOG, 0, snapshot);
        RedisKeyLog newcomer = replica();
        newcomer.add(keys(2, 4));
        witness.tend();
        newcomer.tend();

        assertThat(known(newcomer))
                .containsExactlyInAnyOrder(key(0).revoking(NOW), key(1), key(2), key(3))
                .isEqualTo(known(witness));
    }

    @Test
    void aPollReadsOnlyWhatIsNew() throws IOException {
        RedisKeyLog replica = replica();
        replica.add(keys(0, 3));
        redis.commands().lset(LOG, 0, redis.commands().lindex(LOG, 0).replace(key(0).sha256(), key(9).sha256()));

        replica.tend();

        assertThat(known(replica)).doesNotContain(key(9));
        assertThat(known(replica())).contains(key(9));
    }

    @Test
    void theLogDropsOutdatedEntriesAndLosesNoKey() throws IOException {
        RedisKeyLog writer = replica();
        writer.add(keys(0, 10));
        RedisKeyLog behind = replica();
        for (int i = 0; i < 4; i++) {
            writer.add(Collections.nCopies(500, key(1).revoking(NOW)));
        }
        IntStream.range(0, 4).forEach(i -> writer.tend());
        behind.tend();

        assertThat(redis.commands().llen(LOG)).isLessThan(1100);
        assertThat(known(replica())).hasSize(10).contains(key(1).revoking(NOW)).isEqualTo(known(behind));
    }

    @Test
    void aKeyThatIsLongOverIsNotPutBackButARevocationIs() throws IOException {
        RedisKeyLog replica = replica();
        var expiring = new CreatedKey(key(0).sha256(), "a", NOW, NOW.plusSeconds(1), null, null, null);
        replica.add(List.of(expiring, key(1).revoking(NOW), key(2).retiring(NOW)));
        clock.advance(Duration.ofDays(399));

        redis.commands().flushall();
        replica.tend();

        assertThat(known(replica())).containsExactlyInAnyOrder(key(1).revoking(NOW), key(2).retiring(NOW));
    }

    @Test
    void aClusterSharesKeysAndTheirLastUse() throws IOException {
        try (TestRedis cluster = TestRedis.slotEnforcing();
                RedisLink sharded = linkTo(cluster)) {
            var one = new RedisKeyLog(new CreatedKeys(clock), sharded);
            var other = new RedisKeyLog(new CreatedKeys(clock), sharded);
            one.add(keys(0, 1));
            one.keys().noteUse(one.keys().withHash(key(0).sha256()), NOW.toEpochMilli());
            one.tend();
            other.tend();
            other.mergeUses(other.keys().all().toList());
            assertThat(other.keys().all().map(KnownKey::lastUse)).containsExactly(NOW);

            cluster.kill();
            assertThatIOException().isThrownBy(() -> one.add(keys(1, 2)));
            assertThat(known(one)).containsExactly(key(0));
        }
    }
}
