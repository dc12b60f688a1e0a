package io.olc.redis;

import static io.olc.testing.TestRedis.Option.ACL;
import static io.olc.testing.TestRedis.Option.NAMED;
import static io.olc.testing.TestRedis.Option.TLS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.masterreplica.MasterReplica;
import io.lettuce.core.protocol.CommandType;
import io.olc.testing.RedisServer;
import io.olc.testing.TestRedis;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RedisTopologyTest extends LinkFixture {
    @Test
    void checksTheCertificateAndThePassword() {
        TestRedis redis = closing(TestRedis.standalone(TLS, ACL));
        assertThat(count(connected(redis), 0)).isEqualTo(1);

        String url = redis.url();
        assertRefusedAtStart(started(url, null, TIMEOUT), "certification path");
        assertRefusedAtStart(started(url.replace("127.0.0.1", "localhost"), redis.ca(), TIMEOUT), "matching localhost");
        assertRefusedAtStart(
                started(url.replace(TestRedis.PASSWORD, "wrong-secret"), redis.ca(), TIMEOUT), "WRONGPASS");
        assertRefusedAtStart(started(url.replaceFirst("//.*@", "//"), redis.ca(), TIMEOUT), "NOAUTH");

        redis.commands().aclSetuser("olc", AclSetuserArgs.Builder.removeCommand(CommandType.HINCRBY));
        RedisLink restricted = started(url, redis.ca(), TIMEOUT);
        assertRefusedAtStart(restricted, "HINCRBY");
        redis.commands().aclSetuser("olc", AclSetuserArgs.Builder.addCommand(CommandType.HINCRBY));
        assertThat(healthy(restricted).misconfiguration()).isNull();
        assertThat(logged).noneMatch(line -> line.contains("secret"));
    }

    @Test
    void followsSentinelWhenTheMasterDies() {
        TestRedis redis = closing(TestRedis.sentinel());
        RedisLink link = connected(redis);
        count(link, 0);
        redis.failover();
        untilLogged(redis.port() + " is available");
        assertThat(count(healthy(link), 0)).isEqualTo(2);
    }

    @Test
    void followsSentinelAwayFromALiveMaster() {
        TestRedis redis = closing(TestRedis.sentinel(TLS, ACL));
        RedisLink link = connected(redis);
        assertRefusedAtStart(started(redis.url() + "-mistyped", redis.ca(), TIMEOUT), "knows no master");
        redis.handOver();
        untilLogged(redis.port() + " is available");
        count(link, 0);
        assertThat(redis.commands().get(key(0))).isEqualTo("1");
    }

    @Test
    void leavesAMasterBeforeItsReplicaIsPromotedAndReturnsIfItNeverIs() {
        TestRedis redis = closing(TestRedis.sentinel());
        RedisLink link = connected(redis);
        RedisClient lettuce = closing(RedisClient.create());
        var followedByLettuce = MasterReplica.connect(lettuce, StringCodec.UTF8, RedisURI.create(redis.url()));
        count(link, 0);

        redis.failToHandOver();
        untilLogged("READONLY");
        assertThat(link.available(keyBytes(0))).isFalse();
        // Why the link follows Sentinel itself: a promotion would now lose this write.
        assertThat(followedByLettuce.sync().incr(key(0))).isEqualTo(2);
        followedByLettuce.close();

        assertThat(count(healthy(link), 0)).isEqualTo(3);
    }

    /** Why the link follows a Cluster itself: Lettuce needs CLUSTER NODES, which no existing user was told to allow. */
    @Test
    void lettuceCannotFollowAClusterAsTheManualsUser() {
        TestRedis redis = closing(TestRedis.cluster(1, ACL));
        RedisClusterClient lettuce = closing(RedisClusterClient.create(redis.url()));
        assertThatThrownBy(lettuce::connect).hasStackTraceContaining("NOPERM").hasStackTraceContaining("cluster|nodes");
    }

    @Test
    void aClusterLosesOnlyTheDeadShardAndFollowsSlotsAndFailovers() {
        TestRedis redis = closing(TestRedis.cluster(3, TLS, NAMED, ACL));
        RedisLink link = connected(redis);
        assertThat(link.cluster()).isTrue();
        int[] tags = redis.masters().stream()
                .mapToInt(master -> IntStream.range(1, 1024)
                        .filter(tag -> redis.masterOf(key(tag)).equals(master))
                        .skip(5)
                        .findFirst()
                        .orElseThrow())
                .toArray();
        for (int tag : tags) {
            assertThat(count(link, tag)).isEqualTo(1);
        }

        RedisServer dead = redis.masters().get(1);
        dead.kill();
        assertThatThrownBy(() -> count(link, tags[1])).isInstanceOf(RedisException.class);
        assertThat(IntStream.of(tags).mapToObj(tag -> link.available(keyBytes(tag))))
                .containsExactly(true, false, true);
        assertThat(count(link, tags[2])).isEqualTo(2);
        dead.restart();
        assertThat(count(healthy(link), tags[1])).isEqualTo(1);

        // The first master is also the only one that the URL names.
        redis.failover();
        untilLogged(redis.port() + " is available");
        assertThat(count(healthy(link), tags[0])).isEqualTo(2);

        int before = recoveries.get();
        var from = redis.masters().get(2).commands();
        var to = dead.commands();
        int slot = SlotHash.getSlot(key(tags[2]));
        from.del(key(tags[2]));
        to.clusterSetSlotImporting(slot, from.clusterMyId());
        from.clusterSetSlotMigrating(slot, to.clusterMyId());
        assertThat(count(link, tags[2])).as("after ASK").isEqualTo(1);
        to.clusterSetSlotNode(slot, to.clusterMyId());
        from.clusterSetSlotNode(slot, to.clusterMyId());
        assertThat(count(link, tags[2])).as("after MOVED").isEqualTo(2);
        assertThat(recoveries).hasValue(before);

        redis.commands().aclSetuser("olc", AclSetuserArgs.Builder.removeCommand(CommandType.CLUSTER));
        assertRefusedAtStart(started(redis.url(), redis.ca(), TIMEOUT), "cluster|slots");
    }
}
