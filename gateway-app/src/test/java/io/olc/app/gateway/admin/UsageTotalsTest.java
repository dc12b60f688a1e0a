package io.olc.app.gateway.admin;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Cli;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.testing.TestRedis;
import io.olc.usage.Amounts;
import io.olc.usage.Total;
import io.olc.usage.UsageTotals;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class UsageTotalsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    /** The test clock's first instant falls on this day in New York. */
    private static final LocalDate EVE = LocalDate.parse("2029-12-31");

    private final ScriptedBackend backend = rig.backend();

    private TestGateway gateway(String more) {
        backend.always(call -> call.complete(7, 3));
        String file = "pools: {main: {endpoints: ['%s'], models: [m]}}\ntime-zone: America/New_York\n";
        return rig.ownGateway(file.formatted(backend.url()) + more, beans -> {});
    }

    private static void call(TestGateway gateway) {
        assertThat(gateway.send(chat()).status()).isEqualTo(200);
        gateway.awaitIdle();
    }

    private static List<Total> totals(TestGateway gateway) {
        return gateway.bean(UsageTotals.class)
                .read(LocalDate.MIN, LocalDate.MAX)
                .onErrorReturn(List.of())
                .block();
    }

    private static Total calls(LocalDate day, long count) {
        return new Total(day, "anonymous", "m", "m", new Amounts(count, 0, 7 * count, 0, 3 * count, 0, 0, 0, 0));
    }

    @Test
    void totalsSurviveARestartWithoutRedis() {
        TestGateway gateway = gateway("");
        call(gateway);
        gateway.restart();
        call(gateway);
        assertThat(totals(gateway)).containsExactly(calls(EVE, 2));
    }

    @Test
    void replicasAddUpInRedisAndFlushWhenTheyStop() {
        String redis = "redis: {url: '%s', timeout: 5s}"
                .formatted(rig.closing(TestRedis.standalone()).url());
        TestGateway one = gateway(redis);
        TestGateway other = gateway(redis);
        call(one);
        call(other);
        eventually(() -> assertThat(totals(one)).containsExactly(calls(EVE, 2)));

        call(other);
        other.clock().advance(Duration.ofDays(1));
        call(other);
        other.restart();
        assertThat(totals(one)).containsExactly(calls(EVE, 3), calls(EVE.plusDays(1), 1));
    }

    @Test
    void anExportThatMayBeShortSaysSoAndFails() {
        TestRedis redis = rig.closing(TestRedis.standalone());
        TestGateway gateway = gateway("redis: {url: '%s', timeout: 5s}".formatted(redis.url()));
        call(gateway);
        gateway.restart();
        call(gateway);
        eventually(() -> assertThat(totals(gateway)).containsExactly(calls(EVE, 2)));
        assertThat(Cli.ask(gateway, "usage --format json").json().has("may_be_short"))
                .isFalse();

        redis.commands().flushall();
        eventually(() -> assertThat(totals(gateway)).containsExactly(calls(EVE, 1)));

        Cli export = Cli.ask(gateway, "usage --month 2029-12 --format csv");
        export.assertFails(1, "may be short", "of 2029-12-31", "--time-zone America/New_York --from-log");
        assertThat(export.out()).contains("anonymous");
        assertThat(gateway.admin("/api/usage").body()).contains("\"may_be_short\":{\"days\":[\"2029-12-31\"]");
        assertThat(gateway.admin("/api/usage?format=csv").header("x-olc-may-be-short"))
                .contains("2029-12-31");
        assertThat(gateway.admin("/metrics").body()).containsPattern("olc_redis_losses_total [1-9]");
        assertThat(Cli.ask(gateway, "usage --month 2029-11").exit()).isZero();
    }
}
