package io.olc.app.gateway.call;

import static io.olc.app.rig.Cli.ask;
import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Cli;
import io.olc.app.rig.Io;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.boot.LiveConfig;
import io.olc.model.ManualClock;
import io.olc.model.settings.UsageLogTarget;
import io.olc.testing.TestRedis;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpendTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final ScriptedBackend backend = rig.backend();

    /** A token of m costs 0.001 as input, 0.0001 if cached, and 0.002 as output. */
    private String file(String limit) {
        return """
                pools: {main: {endpoints: ['%s'], models: [m, odd, free, embedder], concurrency: 500}}
                aliases: {best: m}
                tenants: {a: {keys: [sk-a]}}
                prices:
                  currency: EUR
                  models:
                    m: {input: 1000, cached-input: 100, output: 2000, audio-minute: 0.6}
                    odd: {input: 0.0375, cached-input: 0.001875, output: 0.15}
                    free: {input: 0, output: 0}
                    embedder: {input: 1}
                rules: [{name: budget, per: tenant, limits: [%s]}]
                """.formatted(backend.url(), limit);
    }

    private static void answer(BackendCall call, long input, long cached, long output) {
        call.answer(
                200,
                "{\"choices\":[],\"usage\":{\"prompt_tokens\":%d,\"completion_tokens\":%d,\"prompt_tokens_details\":{\"cached_tokens\":%d}}}"
                        .formatted(input, output, cached));
    }

    private static String limits(TestGateway gateway) {
        return gateway.send(Request.get("/olc/limits").key("sk-a")).body();
    }

    @Test
    void aBudgetIsSettledAtTheServedModelsPricesRefusesWhenSpentAndTakesAGrant() {
        TestGateway gateway = rig.gateway(file("{spend: 1, reset: month}"));
        backend.always(call -> answer(call, 1000, 900, 405));

        Response first = gateway.send(chat("'max_tokens':405").model("best").key("sk-a"));

        assertThat(first.header("x-ratelimit-limit-tokens")).isNull();
        assertThat(gateway.onlyRecord().get("spend").asDouble()).isEqualTo(1);
        Response refused = gateway.send(chat().key("sk-a"));
        assertThat(refused.verdict()).isEqualTo("429 insufficient_quota");
        assertThat(refused.body()).contains("allows 1 EUR per month: 1 EUR used, and this call needs about 0.0");
        assertThat(gateway.send(chat().model("free").key("sk-a")).status()).isEqualTo(200);

        assertThat(ask(gateway, "grant --rule budget --per tenant=a --amount 0.125")
                        .text())
                .contains("0.125 of 1.125 are left");
        assertThat(limits(gateway))
                .contains("\"unit\":\"spend\",\"capacity\":1.125,\"granted\":0.125,\"used\":1,\"remaining\":0.125");
        ask(gateway, "grant --rule budget --per tenant=a --amount 0.0000000001").assertFails(1, "9 decimals");
    }

    @Test
    void aStreamIsCutWhenItsOutputHasSpentTheBudget() {
        TestGateway gateway = rig.gateway(file("{spend: 0.5, reset: month}"));
        RawClient client = gateway.open(Request.stream().key("sk-a"));
        BackendCall call = backend.next().beginStream();
        for (int i = 0; i < 240; i++) {
            call.chunk(BackendCall.token("a"));
        }
        assertThat(gateway.metrics().series()).containsEntry("olc_open_calls", 1.0);
        call.chunk(BackendCall.token("a").repeat(12));

        assertThat(client.response().body()).contains("insufficient_quota");
        assertThat(gateway.onlyRecord().get("spend").asDouble()).isBetween(0.5, 0.53);
    }

    @Test
    void callsThatCannotBeCutAreToldWhatWouldFit() {
        Response answer = rig.gateway(file("{spend: 10, reset: month}"))
                .send(chat("'n':11", "'max_tokens':1000").key("sk-a"));

        assertThat(answer.verdict()).isEqualTo("429 insufficient_quota");
        assertThat(answer.body()).contains("max_tokens of at most 499");
    }

    @Test
    void aCallWithNoPriceIsRefusedByName() {
        Response answer = rig.gateway(file("{spend: 10, reset: month}"))
                .send(chat().model("embedder").key("sk-a"));

        assertThat(answer.verdict()).isEqualTo("403 access_denied");
        assertThat(answer.body()).contains("'embedder' has no price", "'input' and 'output'");
        assertThat(backend.calls()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theBillAndTheBudgetEqualTheRecordsThroughANewPriceAndARestart(boolean withRedis) {
        String redis = withRedis
                ? "redis: {url: '%s'}\n"
                        .formatted(rig.closing(TestRedis.standalone()).url())
                : "";
        String yaml = redis + file("{spend: 900k, reset: never}");
        TestGateway gateway = rig.ownGateway(yaml, beans -> {
            if (withRedis) {
                beans.removeBeanDefinition(ManualClock.class.getName());
            }
        });
        var random = new Random(3);
        backend.always(call -> answer(call, 5000 + random.nextInt(100_000), random.nextInt(5000), random.nextInt(900)));
        for (int i = 0; i < 60; i++) {
            assertThat(gateway.send(chat().model("odd").key("sk-a")).status()).isEqualTo(200);
            if (i == 30) {
                gateway.reload(yaml.replace("0.0375", "70000.000000001"));
            }
        }
        assertThat(gateway.records()).hasSize(60);
        Path log = ((UsageLogTarget.File)
                        gateway.bean(LiveConfig.class).get().config().usageLog())
                .path();
        String sum = Io.get(() -> Files.readAllLines(log)).stream()
                .map(line -> new BigDecimal(line.replaceFirst(".*\"spend\":([\\d.]+),.*", "$1")))
                .reduce(BigDecimal.ZERO, BigDecimal::add)
                .stripTrailingZeros()
                .toPlainString();

        gateway.restart();

        assertThat(sum).matches("\\d{6}\\.\\d{7,9}");
        eventually(() ->
                assertThat(ask(gateway, "usage --format csv").text().strip()).endsWith("," + sum));
        assertThat(ask(gateway, "usage --format json").text()).contains("\"spend\" : " + sum);
        assertThat(Cli.olc("usage", "--from-log", log.toString()).text()).contains(sum);
        assertThat(limits(gateway)).contains("\"used\":" + sum + ",");
    }
}
