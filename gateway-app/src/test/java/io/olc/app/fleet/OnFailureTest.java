package io.olc.app.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.testing.Relay;
import io.olc.testing.TestRedis;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What each {@code on-failure} does while Redis is down, and what Redis is told afterwards. */
class OnFailureTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private TestRedis redis;
    private ScriptedBackend backend;

    @BeforeEach
    void start() {
        redis = rig.closing(TestRedis.standalone());
        backend = rig.backend().always(call -> {
            if (call.body().contains("\"stream\":true")) {
                call.beginStream().chunk(BackendCall.token("Hello"));
            } else {
                call.complete(10, 1);
            }
        });
    }

    @Test
    void localGivesEachReplicaItsShare() {
        List<TestGateway> replicas = List.of(gateway("local"), gateway("local"));
        replicas.forEach(replica -> replica.awaitMetric("olc_replicas", 2));
        replicas.forEach(replica -> replica.awaitMetric(Fleet.DEGRADED, 0));
        assertThat(admitted(replicas.get(0), "quota", 2)).isEqualTo(2);
        awaitQuota(2);
        assertThat(admitted(replicas.get(1), "quota", 2)).isEqualTo(2);
        awaitQuota(4);

        redis.kill();
        replicas.forEach(replica -> replica.awaitMetric(Fleet.DEGRADED, 1));
        // Half of what each last saw to be left: 18, and 16.
        assertThat(replicas.stream().map(replica -> admitted(replica, "quota", 20)))
                .containsExactly(9L, 8L);
        for (TestGateway replica : replicas) {
            assertThat(admitted(replica, "rate", 20)).isEqualTo(5);
            try (RawClient first = replica.open(Request.stream().model("slot"))) {
                first.readUntil("Hello");
                assertThat(admitted(replica, "slot", 1)).isZero();
            }
        }

        redis.restart();
        awaitQuota(4 + 9 + 8);
        for (TestGateway replica : replicas) {
            replica.awaitMetric(Fleet.DEGRADED, 0);
            assertThat(replica.send(Request.chat().model("quota")).verdict()).isEqualTo("429 insufficient_quota");
            assertThat(admitted(replica, "rate", 1)).isZero();
        }
    }

    @Test
    void aReplicaThatStartsDuringAnOutageTakesOnlyItsShare() {
        TestGateway gateway = startedWithoutRedis("local");
        assertThat(admitted(gateway, "rate", 20)).isEqualTo(5);

        gateway.reload(file("local, replicas: 4"));
        gateway.awaitMetric("olc_replicas", 4);
        assertThat(admitted(gateway, "quota", 20)).isEqualTo(5);

        redis.restart();
        gateway.awaitMetric("olc_replicas", 1);
        gateway.awaitMetric(Fleet.DEGRADED, 0);
        awaitQuota(5);
        assertThat(admitted(gateway, "quota", 20)).isEqualTo(15);
    }

    @Test
    void aCallerThatLeavesWhileRedisIsSilentKeepsNothing() {
        Relay relay = rig.closing(new Relay(redis.port()));
        String patient = file("local").replace(redis.url(), redis.url(relay)).replace("timeout: 5s", "timeout: 2m");
        TestGateway gateway = rig.ownGateway(patient, beans -> {});
        gateway.awaitMetric(Fleet.DEGRADED, 0);

        relay.stall();
        for (String model : List.of("slot", "quota")) {
            RawClient leaving = gateway.open(Request.stream().model(model));
            gateway.awaitMetric("olc_open_calls", 1);
            leaving.close();
            gateway.awaitMetric("olc_open_calls", 0);
        }
        relay.resume();

        Rig.eventually(() -> assertThat(admitted(gateway, "quota", 1)).isOne());
        awaitQuota(1);
        Rig.eventually(() -> assertThat(admitted(gateway, "slot", 1)).isOne());
    }

    @Test
    void allowAdmitsEverythingAndChargesItLater() {
        TestGateway gateway = startedWithoutRedis("allow");
        assertThat(admitted(gateway, "quota", 30)).isEqualTo(30);
        assertThat(admitted(gateway, "node", 3)).isEqualTo(2);

        redis.restart();
        gateway.awaitMetric(Fleet.DEGRADED, 0);
        awaitQuota(30);
        Rig.eventually(() -> assertThat(Fleet.outputTokens(gateway.admin(Fleet.USAGE), "quota"))
                .isEqualTo(30));
        assertThat(admitted(gateway, "quota", 1)).isZero();
    }

    @Test
    void denyRefusesOnlyCallsThatNeedRedis() {
        TestGateway gateway = startedWithoutRedis("deny");
        var refused = gateway.send(Request.chat().model("quota"));
        assertThat(refused.verdict()).isEqualTo("503 unavailable");
        assertThat(refused.header("x-olc-rule")).isEqualTo("gateway:redis");
        assertThat(admitted(gateway, "node", 3)).isEqualTo(2);
        assertThat(admitted(gateway, "unlimited", 1)).isOne();
        assertThat(statusOfRedis(gateway)).isEqualTo("Not answering");

        redis.restart();
        gateway.awaitMetric(Fleet.DEGRADED, 0);
        assertThat(admitted(gateway, "quota", 30)).isEqualTo(20);
        Rig.eventually(() -> assertThat(statusOfRedis(gateway)).isEqualTo("Was away"));
    }

    @Test
    void aRedisThatWentBackInTimeChargesNoCallTwice() {
        backend.always(held -> {});
        TestGateway gateway = gateway("local");
        gateway.awaitMetric(Fleet.DEGRADED, 0);
        RawClient client = gateway.open(Request.chat().model("quota"));
        BackendCall call = backend.next();
        String key = redis.commands().keys("*:quota:*").get(0);
        redis.commands().copy(key, "snapshot");
        call.complete(10, 1);
        client.response();
        awaitQuota(1);
        backend.always(next -> next.complete(10, 1));

        redis.commands().rename("snapshot", key);

        assertThat(admitted(gateway, "quota", 30)).isEqualTo(19);
    }

    private static String statusOfRedis(TestGateway gateway) {
        return gateway.admin("/api/status")
                .json()
                .at("/verdicts/redis/headline")
                .asString();
    }

    private TestGateway startedWithoutRedis(String policy) {
        redis.kill();
        TestGateway gateway = gateway(policy);
        assertThat(gateway.admin("/health/readiness").status()).isEqualTo(200);
        assertThat(gateway.metrics().sum(Fleet.DEGRADED)).isOne();
        return gateway;
    }

    private TestGateway gateway(String policy) {
        return rig.ownGateway(file(policy), beans -> {});
    }

    private String file(String policy) {
        return """
                redis: {url: "%s", timeout: 5s, on-failure: %s}
                pools: {main: {endpoints: ["%s"]}}
                rules:
                  - {name: total, match: {model: quota}, limits: [{requests: 20, reset: never}]}
                  - {name: rate, match: {model: rate}, limits: [{requests: 10, every: 24h}]}
                  - {name: slot, match: {model: slot}, limits: [{concurrency: 1}]}
                  - {name: node, match: {model: node}, scope: node, limits: [{requests: 2, reset: never}]}
                """.formatted(redis.url(), policy, backend.url());
    }

    private void awaitQuota(long used) {
        Rig.eventually(() -> assertThat(StoredQuota.of(redis, "total")).isEqualTo(new StoredQuota(used, 0)));
    }

    private static long admitted(TestGateway gateway, String model, int calls) {
        List<Integer> statuses = Stream.generate(
                        () -> gateway.send(Request.chat().model(model)).status())
                .limit(calls)
                .toList();
        assertThat(statuses).isSubsetOf(200, 429);
        return statuses.stream().filter(status -> status == 200).count();
    }
}
