package io.olc.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisException;
import io.olc.testing.Relay;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RedisLinkTest extends LinkFixture {
    private static final Duration SHORT = Duration.ofMillis(100);

    private final TestRedis redis = closing(TestRedis.standalone());

    @Test
    void runsScriptsInItsDatabaseAndResendsFlushedOnes() {
        RedisLink link = connected(redis.url() + "/3", TIMEOUT);
        assertThat(count(link, 7)).isEqualTo(1);
        redis.commands().scriptFlush();
        assertThat(count(link, 7)).isEqualTo(2);
        assertThat(run(link, Script.ofSource("return nil"), 7, TIMEOUT).block()).isNull();

        redis.commands().select(3);
        assertThat(redis.commands().get(key(7))).isEqualTo("2");
        assertThat(link.cluster()).isFalse();
        assertThat(logged).singleElement().asString().endsWith("is available");
    }

    @Test
    void countsLiveReplicas() {
        String replicas = "olc:1:{0}:replicas";
        redis.commands().zadd(replicas, 1, "long-gone");
        RedisLink first = connected(redis);
        RedisLink second = connected(redis);
        assertThat(second.replicas()).isEqualTo(2);
        assertThat(redis.commands().pttl(replicas)).isBetween(1L, 10_000L);

        first.close();
        assertThat(redis.commands().zrange(replicas, 0, -1)).containsExactly(second.replica());
        assertThatThrownBy(() -> count(first, 0)).isInstanceOf(RejectedExecutionException.class);
    }

    @Test
    void startsWhileRedisIsDownAndOutlivesARestart() {
        redis.kill();
        RedisLink link = started(redis.url(), null, TIMEOUT);
        assertThat(link.available(keyBytes(0))).isFalse();
        assertThat(link.replicas()).isEqualTo(1);
        assertThat(link.misconfiguration()).isNull();
        assertThatThrownBy(() -> count(link, 0)).hasMessageContaining("no master");
        redis.restart();
        assertThat(count(healthy(link), 0)).isEqualTo(1);

        redis.kill();
        until(link::degraded);
        redis.restart();
        assertThat(count(healthy(link), 0)).isEqualTo(1);
        assertThat(recoveries).hasValue(2);
        assertThat(logged).hasSize(4);
    }

    @Test
    void noticesLostData() {
        connected(redis);
        redis.commands().flushall();
        until(() -> recoveries.get() == 2);
        assertThat(logged).last().asString().endsWith("has lost its data");
    }

    @Test
    void replacesAHalfOpenConnection() {
        Relay relay = closing(new Relay(redis.port()));
        RedisLink link = connected(redis.url(relay), SHORT);
        relay.swallow();
        assertThatThrownBy(() -> run(link, COUNT, 0, SHORT).block()).hasMessageContaining("no reply within 100 ms");
        assertThat(link.available(keyBytes(0))).isFalse();
        assertThat(count(healthy(link), 0)).isEqualTo(1);
    }

    @Test
    void doesNotResendACommandWhoseReplyWasLost() {
        Relay relay = closing(new Relay(redis.port()));
        RedisLink link = connected(redis.url(relay), TIMEOUT);
        count(link, 0);
        relay.dropReplyTo(key(0));
        assertThatThrownBy(() -> count(link, 0)).isInstanceOf(RedisException.class);
        assertThat(count(healthy(link), 0)).isEqualTo(3);
    }

    @Test
    void staysOpenWhileRedisIsStalledOrSlow() {
        Relay relay = closing(new Relay(redis.port()));
        relay.stall();
        RedisLink link = started(redis.url(relay), null, SHORT);
        assertThat(link.degraded()).isTrue();
        relay.resume();
        healthy(link);

        relay.delay(SHORT.multipliedBy(2));
        assertThatThrownBy(() -> run(link, COUNT, 0, SHORT).block()).hasMessageContaining("no reply");
        assertStaysOpen(link);
        relay.resume();
        healthy(link);
    }

    @Test
    void staysOpenWhileRedisRefusesWrites() {
        RedisLink link = connected(redis);
        redis.commands().configSet("maxmemory", "1");
        assertThatThrownBy(() -> count(link, 0)).hasMessageContaining("OOM");
        assertStaysOpen(link);
        redis.commands().configSet("maxmemory", "0");
        healthy(link);

        TestRedis absent = closing(TestRedis.standalone());
        absent.kill();
        redis.commands().replicaof("127.0.0.1", absent.port());
        assertThatThrownBy(() -> count(link, 0)).hasMessageContaining("READONLY");
        assertStaysOpen(link);
        redis.commands().replicaofNoOne();
        assertThat(count(healthy(link), 0)).isEqualTo(1);
    }

    @Test
    void waitsOutLoading() {
        RedisLink link = connected(redis);
        IntStream.range(0, 150).forEach(i -> redis.commands().set("filler" + i, "x".repeat(1024)));
        redis.commands()
                .configSet(Map.of(
                        "key-load-delay",
                        "10000",
                        "loading-process-events-interval-bytes",
                        "1024",
                        "rdbcompression",
                        "no"));
        redis.commands().debugReload();
        untilLogged("LOADING");
        assertThat(count(healthy(link), 0)).isEqualTo(1);
    }

    @Test
    void aWaitingReplyBeatsItsTimeoutAfterAPause() throws Exception {
        RedisLink link = connected(redis);
        count(link, 0);
        CompletableFuture<byte[]> reply = link.loop()
                .submit(() -> {
                    var pending = run(link, COUNT, 0, Duration.ofMillis(1)).toFuture();
                    link.loop().submit(() -> {
                        until(() -> "2".equals(redis.commands().get(key(0))));
                    });
                    return pending;
                })
                .get();
        assertThat(reply.get()).asString().isEqualTo("2");
    }

    @Test
    void warnsOfAnEvictingPolicy() {
        redis.commands().configSet(Map.of("maxmemory", "100mb", "maxmemory-policy", "allkeys-lru"));
        connected(redis);
        untilLogged("maxmemory-policy allkeys-lru");
    }

    @Test
    void namesAWrongDatabaseOrAPasswordThatRedisDoesNotWant() {
        assertRefusedAtStart(started(redis.url() + "/99", null, TIMEOUT), "DB index");
        assertRefusedAtStart(started(redis.url().replace("//", "//:word@"), null, TIMEOUT), "password");
    }

    @Test
    void refusesABadUrlWithoutQuotingIt() {
        assertThatThrownBy(() -> started("redis://:top secret@127.0.0.1", null, TIMEOUT))
                .hasMessageContaining("redis.url")
                .hasMessageNotContaining("secret")
                .hasNoCause();
    }

    /** Through two more probes, each of which begins by reading the time. */
    private void assertStaysOpen(RedisLink link) {
        int before = recoveries.get();
        redis.commands().configResetstat();
        until(() -> redis.commands().info("commandstats").matches("(?s).*cmdstat_time:calls=(?!1,).*"));
        assertThat(link.degraded()).isTrue();
        assertThat(link.misconfiguration()).isNull();
        assertThat(recoveries).hasValue(before);
    }
}
