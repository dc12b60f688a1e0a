package io.olc.app.gateway.admin;

import static io.olc.app.rig.Cli.ask;
import static io.olc.app.rig.Request.chat;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.testing.TestRedis;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.slf4j.LoggerFactory;

class GrantTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String GRANT = "grant --rule teams --per tenant=a --unit requests --amount 1";

    private String file() {
        ScriptedBackend backend = rig.backend();
        backend.always(call -> call.complete(7, 3));
        return """
                pools: {main: {endpoints: ['%s'], models: [m]}}
                tenants: {a: {keys: [sk-a]}, b: {keys: [sk-b]}}
                tags: {user: {header: X-User}}
                rules:
                - {name: teams, per: tenant, limits: [{requests: 1, reset: day}, {tokens: 1M, reset: month}]}
                - {name: users, per: user, match: {tenant: a}, limits: [{tokens: 1M, reset: month}]}
                - {name: rate, limits: [{requests: 100, every: 1s}]}
                """.formatted(backend.url());
    }

    private static void assertAdmits(TestGateway gateway, String key, int calls) {
        for (int i = 0; i < calls; i++) {
            assertThat(gateway.send(chat().key(key)).status()).isEqualTo(200);
        }
        assertThat(gateway.send(chat().key(key)).verdict()).isEqualTo("429 insufficient_quota");
    }

    @Test
    void topsUpOneCounterUntilItsPeriodEnds() {
        TestGateway gateway = rig.ownGateway(file(), beans -> {});
        assertAdmits(gateway, "sk-a", 1);

        assertThat(ask(gateway, GRANT).text()).contains("1 of 2 are left");
        gateway.restart();

        assertAdmits(gateway, "sk-a", 1);
        assertAdmits(gateway, "sk-b", 1);
        gateway.clock().advance(Duration.ofDays(1));
        assertAdmits(gateway, "sk-a", 1);
    }

    @Test
    void isLoggedAndNamesExactlyOneCounter() {
        TestGateway gateway = rig.gateway(file());
        Logger logger = (Logger) LoggerFactory.getLogger("io.olc.app.admin");
        ListAppender<ILoggingEvent> log = new ListAppender<>();
        log.start();
        logger.addAppender(log);
        rig.closing(() -> logger.detachAppender(log));

        ask(gateway, "grant --rule team --amount 1").assertFails(1, "No rule named 'team'");
        ask(gateway, "grant --rule rate --amount 1").assertFails(1, "no quota");
        ask(gateway, "grant --rule teams --per tenant=a --amount 1")
                .assertFails(1, "requests and day, or tokens and month");
        ask(gateway, "grant --rule teams --per tenant=c --amount 1").assertFails(1, "no tenant 'c'");
        ask(gateway, "grant --rule users --per user=ann --amount 1").assertFails(1, "per tenant and user");
        ask(gateway, "grant --rule users --per user=ann --per tenant=b --amount 1")
                .assertFails(1, "does not match");
        ask(gateway, "grant --rule teams --amount lots").assertFails(1, "--amount", "is not an amount");
        ask(gateway, "grant --rule users --per user=ann --per tenant=a --amount 0.5")
                .assertFails(1, "whole number");
        ask(gateway, "grant --rule users --per user=ann --per tenant=a --amount 1.5M --reason launch")
                .text();

        assertThat(log.list)
                .singleElement()
                .extracting(ILoggingEvent::getFormattedMessage)
                .asString()
                .contains("1500000", "'users'", "\"tenant\":\"a\"", "launch", "done")
                .doesNotContain("ann");
        assertThat(ask(gateway, "explain --tenant a --tag user=ann --json")
                        .json()
                        .findValuesAsString("granted"))
                .containsExactly("0", "0", "1500000", "0");
    }

    @Test
    void grantsAndTotalsCoverAllReplicas() {
        TestRedis redis = rig.closing(TestRedis.standalone());
        String file = file() + "redis: {url: '%s', timeout: 5s}".formatted(redis.url());
        TestGateway one = rig.ownGateway(file, beans -> {});
        TestGateway other = rig.ownGateway(file, beans -> {});
        assertAdmits(one, "sk-a", 1);
        assertAdmits(other, "sk-a", 0);

        assertThat(ask(one, GRANT).text()).contains("on all replicas");

        assertThat(ask(other, "explain --tenant a").text()).contains("passes");
        assertAdmits(other, "sk-a", 1);
        Rig.eventually(
                () -> assertThat(one.admin("/api/usage?format=csv").body()).contains("\"a\",\"m\",2,3,14,0,6,0,0"));

        redis.kill();
        one.awaitMetric("olc_redis_degraded", 1);
        ask(one, GRANT).assertFails(1, "Redis");
        ask(one, "usage").assertFails(1, "Redis is away");
        assertThat(ask(one, "explain --tenant a").text()).contains("Redis is away");
        redis.restart();
        one.awaitMetric("olc_redis_degraded", 0);
        other.awaitMetric("olc_redis_degraded", 0);
    }
}
