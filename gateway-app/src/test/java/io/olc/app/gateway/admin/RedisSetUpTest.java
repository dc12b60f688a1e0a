package io.olc.app.gateway.admin;

import static io.olc.app.rig.Request.chat;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.KillArgs;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.TestGateway;
import io.olc.testing.TestRedis;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RedisSetUpTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    @Test
    void aWrongPasswordKeepsOnlyANewReplicaUnready() {
        TestRedis redis = rig.closing(TestRedis.standalone(TestRedis.Option.ACL));
        TestGateway running = gateway(redis, "olc");
        running.awaitMetric("olc_redis_degraded", 0);

        redis.commands().aclSetuser("olc", AclSetuserArgs.Builder.resetpass().addPassword("another"));
        redis.commands().clientKill(KillArgs.Builder.user("olc"));
        TestGateway starting = gateway(redis, "olc");

        running.awaitMetric("olc_redis_misconfigured", 1);
        starting.awaitMetric("olc_redis_misconfigured", 1);
        assertThat(running.admin("/health/readiness").status()).isEqualTo(200);
        assertThat(running.admin("/api/status").body())
                .contains("Settings refused")
                .doesNotContain(TestRedis.PASSWORD);
        Response readiness = starting.admin("/health/readiness");
        assertThat(readiness.status()).isEqualTo(503);
        assertThat(readiness.body()).contains("WRONGPASS").doesNotContain(TestRedis.PASSWORD);
        assertThat(starting.admin("/health/liveness").status()).isEqualTo(200);

        redis.commands().aclSetuser("olc", AclSetuserArgs.Builder.addPassword(TestRedis.PASSWORD));
        running.awaitMetric("olc_redis_misconfigured", 0);
        starting.awaitMetric("olc_redis_misconfigured", 0);
        assertThat(starting.admin("/health/readiness").status()).isEqualTo(200);
    }

    /** A call's two counters have different slots. */
    @Test
    void fleetsWithPrefixesOfTheirOwnShareOneEndpointThatEnforcesSlots() {
        TestRedis redis = rig.closing(TestRedis.slotEnforcing());
        for (String prefix : new String[] {"olc:blue", "olc:green"}) {
            TestGateway fleet = gateway(redis, prefix);
            fleet.awaitMetric("olc_redis_degraded", 0);
            assertThat(fleet.send(chat().key("sk-a")).status()).isEqualTo(200);
            assertThat(fleet.send(chat().key("sk-a")).status()).isEqualTo(429);
            fleet.awaitMetric("olc_replicas", 1);
            Rig.eventually(() ->
                    assertThat(redis.commands().keys(prefix + ":1:*:usage:*")).hasSize(1));
        }
        assertThat(redis.commands().keys("*")).allMatch(key -> key.matches("olc:(blue|green):1:\\{\\d+}:.*"));
    }

    private static TestGateway gateway(TestRedis redis, String prefix) {
        return rig.ownGateway(
                """
                pools: {main: {endpoints: ['%s'], models: [m]}}
                tenants: {a: {keys: [sk-a]}}
                redis: {url: '%s', prefix: '%s', timeout: 5s, on-failure: deny}
                rules:
                  - {name: each, per: [tenant], limits: [{requests: 1, reset: never}]}
                  - {name: all, limits: [{concurrency: 5}]}
                """.formatted(rig.backend().always(call -> call.complete(7, 3)).url(), redis.url(), prefix),
                beans -> {});
    }
}
