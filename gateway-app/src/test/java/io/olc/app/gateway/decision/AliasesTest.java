package io.olc.app.gateway.decision;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Crowd;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Spending;
import io.olc.app.rig.TestGateway;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AliasesTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final ScriptedBackend big = rig.backend().always(call -> call.complete(3, 4));
    private final ScriptedBackend small = rig.backend().always(call -> call.complete(1, 2));

    private TestGateway start(URI bigUrl, String more) {
        return rig.gateway(Spending.file(bigUrl)
                        .replace(
                                "models: [m]}",
                                "models: [m], concurrency: 1}\n  spare: {endpoints: ['%s'], models: [gpt-small]}"
                                        .formatted(small.url()))
                + more + """

                aliases:
                  "gpt-*": m
                  gpt-exact: gpt-small
                  mix: {split: {m: 3, gpt-small: 1}}
                  retired: {split: {m: 0, gpt-small: 1}}
                  safe: {split: m, fallback: gpt-small}
                """);
    }

    private static Request to(String model) {
        return chat().model(model);
    }

    @ParameterizedTest
    @CsvSource({"gpt-4, m", "gpt-exact, gpt-small", "gpt-small, gpt-small", "retired, gpt-small", "safe, m"})
    void theBackendGetsTheModelAndTheRecordKeepsTheAlias(String sent, String served) {
        TestGateway gateway = start(big.url(), "");

        gateway.send(to(sent));

        assertThat((served.equals("m") ? big : small).next().body())
                .isEqualTo(to(served).body());
        assertThat(gateway.onlyRecord().get("model").asString()).isEqualTo(sent);
    }

    @Test
    void aSplitFollowsItsWeights() {
        TestGateway gateway = start(big.url(), "");

        // With sessions, the draw is the same on every run.
        assertThat(Crowd.send(gateway, 4, 200, i -> to("mix").header("X-Session-Id", i)))
                .containsOnly("200");
        int bySession = small.calls().size();
        assertThat(bySession).isBetween(35, 65);

        Crowd.send(gateway, 4, 200, i -> to("mix"));
        assertThat(small.calls().size() - bySession).isBetween(15, 90);
    }

    @Test
    void aSessionKeepsToOneSideOfASplit() {
        Crowd.send(start(big.url(), ""), 1, 20, i -> to("mix").header("X-Session-Id", "one"));

        assertThat(List.of(big.calls().size(), small.calls().size())).containsExactlyInAnyOrder(0, 20);
    }

    @Test
    void permissionsAndTheListGoByTheCallersNameAndRulesKnowItToo() {
        TestGateway gateway = start(big.url(), """
                  - {name: once, match: {model: safe}, limits: {requests: 1, reset: day}}
                tenants:
                  aliased: {keys: [aliased], models: [safe, gpt-*]}
                  direct: {keys: [direct], models: [m]}
                """);

        assertThat(gateway.send(to("safe").key("direct")).verdict()).isEqualTo("403 access_denied");
        assertThat(gateway.send(to("safe").key("aliased")).verdict()).isEqualTo("200");
        assertThat(gateway.send(to("safe").key("aliased")).verdict()).isEqualTo("429 insufficient_quota");
        assertThat(gateway.send(Request.get("/v1/models").key("aliased")).json().findValuesAsString("id"))
                .containsExactlyInAnyOrder("safe", "gpt-exact", "gpt-small");
    }

    @Test
    void aModelsQuotaBindsItsAliases() {
        TestGateway gateway = start(
                big.url(), "  - {name: each, per: [model], match: {model: m}, limits: {requests: 2, reset: day}}\n");

        assertThat(Stream.of("gpt-4", "m", "safe", "gpt-exact")
                        .map(name -> gateway.send(to(name)).verdict()))
                .containsExactly("200", "200", "429 insufficient_quota", "200");
        assertThat(gateway.send(Request.get("/olc/limits?model=safe")).body()).contains("\"each\"");
    }

    /** The call is to {@code safe}, which stands for {@code m}. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        m           | deny  | other | deny  | 403
        safe        | deny  | m     | allow | 403
        m           | allow | "*"   | deny  | 403
        safe        | allow | "*"   | deny  | 200
        safe        | allow | m     | deny  | 403
        [safe, m]   | allow | m     | deny  | 200
        {not: m}    | deny  | other | deny  | 200
        {not: safe} | deny  | other | deny  | 200
        {not: x}    | deny  | other | deny  | 403
        {not: m}    | allow | "*"   | deny  | 403
        """)
    void anAliasGainsNoAllowAndEscapesNoDeny(
            String first, String firstSays, String second, String secondSays, int status) {
        String rule = "  - {name: %s, match: {model: %s}, admission: %s}\n";
        TestGateway gateway =
                start(big.url(), rule.formatted("one", first, firstSays) + rule.formatted("two", second, secondSays));

        assertThat(gateway.send(to("safe")).status()).isEqualTo(status);
    }

    @Test
    void aFallbackIsDecidedUnderItsOwnRules() {
        TestGateway gateway = start(rig.unreachable(), """
          - {name: big, match: {model: m}, limits: {requests: 1, reset: day}}
          - {name: small, match: {model: gpt-small}, limits: {requests: 2, reset: day}}
        """);

        assertThat(Stream.of(1, 2, 3)
                        .map(i -> gateway.send(to("safe")))
                        .map(answer -> answer.status() + " " + answer.header("x-olc-rule")))
                .containsExactly("200 null", "200 null", "429 small");
        RawClient direct = gateway.open(to("m"));
        eventually(() -> assertThat(gateway.metrics().sum("olc_queued")).isOne());
        gateway.clock().advance(Duration.ofSeconds(10));
        assertThat(direct.response().status()).isEqualTo(503);
    }

    @Test
    void aGlobMintsNoLabels() {
        TestGateway gateway = start(big.url(), "");

        gateway.send(to("gpt-minted"));
        gateway.send(to("safe"));

        gateway.awaitIdle();
        assertThat(gateway.admin("/metrics").body()).doesNotContain("minted");
        assertThat(gateway.counted("olc_requests_total", "model=other")).isOne();
        assertThat(gateway.counted("olc_requests_total", "model=safe")).isOne();
    }

    @Test
    void theFallbackServesWhileThePoolIsDown() {
        TestGateway gateway = start(rig.unreachable(), "");

        assertThat(Crowd.send(gateway, 1, 5, i -> to("safe"))).containsOnly("200");

        assertThat(small.calls())
                .hasSize(5)
                .allMatch(call -> call.body().equals(to("gpt-small").body()));
        assertThat(gateway.records())
                .hasSize(5)
                .allMatch(record -> record.get("pool").asString().equals("spare"));
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(5, 15));
    }

    @Test
    void theFallbackServesWhatThePoolSheds() {
        big.always(call -> {});
        TestGateway gateway = start(big.url(), "");
        gateway.open(chat());
        BackendCall running = big.next();
        RawClient waiting = gateway.open(to("safe"));
        eventually(() -> assertThat(gateway.metrics().sum("olc_queued")).isOne());

        gateway.clock().advance(Duration.ofSeconds(11));

        assertThat(waiting.response().status()).isEqualTo(200);
        running.complete(3, 4);
        assertThat(gateway.charges()).containsExactlyInAnyOrder("200 completed 1+2", "200 completed 3+4");
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(2, 10));
        assertThat(big.calls()).hasSize(1);
    }

    @Test
    void aQueuedCallFallsBackAsSoonAsItsPoolDies() throws Exception {
        big.always(call -> {});
        TestGateway gateway = start(big.url(), "");
        gateway.open(chat());
        big.next();
        RawClient waiting = gateway.open(to("safe"));
        eventually(() -> assertThat(gateway.metrics().sum("olc_queued")).isOne());

        big.close();

        assertThat(waiting.response().status()).isEqualTo(200);
        assertThat(small.calls()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"429, 200", "503, 200", "500, 500", "400, 400"})
    void theFallbackServesWhatTheBackendRefusesAndIsChargedOnce(int refusal, int status) {
        big.always(call -> call.answer(refusal, "{}"));
        TestGateway gateway = start(big.url(), "");

        assertThat(gateway.send(to("safe")).status()).isEqualTo(status);

        assertThat(big.calls()).hasSize(1);
        assertThat(small.calls())
                .extracting(BackendCall::body)
                .isEqualTo(status == 200 ? List.of(to("gpt-small").body()) : List.of());
        assertThat(gateway.records()).hasSize(1);
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(1, status == 200 ? 3 : 0));
    }

    @Test
    void aRefusalByTheFallbackReachesTheCaller() {
        big.always(call -> call.answer(503, "{}"));
        small.always(call -> call.answer(429, "{}", "Retry-After: 7"));

        assertThat(start(big.url(), "").send(to("safe")).header("retry-after")).isEqualTo("7");
    }

    @Test
    void aCallThatThePoolHasReadDoesNotFallBack() {
        big.always(BackendCall::drop);

        assertThat(start(big.url(), "").send(to("safe")).verdict()).isEqualTo("502 upstream_error");

        assertThat(small.calls()).isEmpty();
    }
}
