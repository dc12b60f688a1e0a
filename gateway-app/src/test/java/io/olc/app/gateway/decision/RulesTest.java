package io.olc.app.gateway.decision;

import static io.olc.app.rig.Request.chat;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class RulesTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final Request RED = chat().key("sk-red");
    private static final Request BLUE = chat().key("sk-blue");

    private final ScriptedBackend backend = rig.backend().always(call -> call.complete(30, 20));
    private TestGateway gateway;

    private String file(String rules) {
        return """
                pools: {main: {endpoints: ["%1$s"], models: [m, llama-3]}}
                routes: [{id: named, uri: "%1$s", predicates: [Path=/v1/completions]}]
                tenants:
                  red: {keys: [{id: red-ci, key: sk-red}]}
                  blue: {keys: [sk-blue]}
                tags:
                  user: [{header: X-User}, {body: /user}]
                  project: {query: project}
                  plan: {body: /metadata/plan}
                record-tags: [user, ip]
                """.formatted(backend.url()) + rules;
    }

    private Stream<Integer> statuses(Request... requests) {
        return Stream.of(requests).map(request -> gateway.send(request).status());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "tenant: red",
                "key: red-ci",
                "model: llama-*",
                "model: {regex: 'llama-[0-9]'}",
                "model: {not: m}",
                "path: [/v1/completions, /other]",
                "method: PUT",
                "route: named",
                "stream: true",
                "ip: 192.0.2.0/24",
                "user: ann",
                "project: 'a b'",
                "plan: free",
                "tenant: [red, blue], user: '*'"
            })
    void aRuleMatchesByAnyTag(String match) {
        gateway = rig.gateway(
                file("trusted-proxies: [127.0.0.1]\nrules: [{name: no, match: {" + match + "}, admission: deny}]"));
        Request matching = new Request(
                        "PUT",
                        "/v1/completions?project=a%20b",
                        "",
                        "{\"model\":\"llama-3\",\"stream\":true,\"metadata\":{\"plan\":\"free\"}}")
                .key("sk-red")
                .header("X-User", "ann")
                .header("X-Forwarded-For", "192.0.2.7");

        assertThat(statuses(matching, BLUE)).containsExactly(403, 200);
    }

    @Test
    void onlyTrustedProxiesAreBelieved() {
        Request forwarded = RED.header("X-Forwarded-For", "192.0.2.1, 198.51.100.2, 10.0.0.3");
        gateway = rig.gateway(file(""));
        gateway.send(forwarded);
        gateway.reload(file("trusted-proxies: [127.0.0.1, 10.0.0.0/8]"));
        gateway.send(forwarded);

        assertThat(gateway.records())
                .map(record -> record.at("/tags/ip").asString())
                .containsExactly("127.0.0.1", "198.51.100.2");
    }

    @Test
    void theFirstAdmissionDecidesAndLimitsStillApply() {
        gateway = rig.gateway(file("""
                rules:
                  - {name: friends, match: {tenant: red}, admission: allow, limits: [{requests: 1, every: 1h}]}
                  - {name: others, admission: deny, message: Ask first.}
                """));

        assertThat(statuses(RED, RED)).containsExactly(200, 429);
        assertThat(gateway.send(BLUE).json().at("/error/message").asString()).contains("Ask first.");
    }

    @Test
    void callersTagsCountWithinTheirTenantAndOverridesApply() {
        gateway = rig.gateway(
                file("rules: [{name: users, per: [user], limits: [{requests: 1, reset: day, overrides: {bob: 2}}]}]"));
        Request bob = RED.header("X-User", "bob");

        assertThat(statuses(
                        RED.header("X-User", "ann"), chat("'user':'ann'").key("sk-red"), BLUE.header("X-User", "ann")))
                .containsExactly(200, 429, 200);
        assertThat(statuses(bob, bob, bob, RED, RED)).containsExactly(200, 200, 429, 200, 429);
    }

    @ParameterizedTest
    @CsvSource({
        "enforce, enforce, 429, 1, 0",
        "enforce, shadow, 200, 0, 1",
        "shadow, enforce, 200, 0, 1",
        "off, enforce, 200, 0, 0"
    })
    void modesEnforceReportOrSkipAndAlwaysCheckKeys(
            String mode, String ruleMode, int second, int refusals, int shadowed) {
        gateway = rig.gateway(file("mode: %s\nrules: [{name: tight, mode: %s, limits: [{requests: 1, every: 1h}]}]"
                .formatted(mode, ruleMode)));

        assertThat(statuses(RED, RED, chat())).containsExactly(200, second, 401);
        assertThat(gateway.counted("olc_refusals_total", "rule=tight", "shadow=false"))
                .isEqualTo(refusals);
        assertThat(gateway.counted("olc_refusals_total", "rule=tight", "shadow=true"))
                .isEqualTo(shadowed);
        assertThat(gateway.records().get(1).has("rule")).isEqualTo(refusals + shadowed > 0);
    }

    @Test
    void aShadowDenialIsOnlyRecorded() {
        gateway = rig.gateway(file("rules: [{name: trial, mode: shadow, admission: deny}]"));

        assertThat(statuses(RED)).containsExactly(200);
        assertThat(gateway.onlyRecord().get("code").asString()).isEqualTo("access_denied");
    }

    @Test
    void headersTellOfTheTightestLimitAndAWaitThatIsEnough() {
        gateway = rig.gateway(file("""
                rules:
                  - {name: wide, limits: [{requests: 100, every: 1m}, {tokens: 1000, reset: day}]}
                  - {name: narrow, limits: [{requests: 2, every: 1m}]}
                """));
        Request capped = chat("'max_tokens':40").key("sk-red");

        Response first = gateway.send(capped);
        assertThat(Stream.of(
                        "limit-requests", "remaining-requests", "reset-requests", "limit-tokens", "remaining-tokens"))
                .map(name -> first.header("x-ratelimit-" + name))
                .containsExactly("2", "1", "30s", "1000", "950");
        gateway.send(capped);
        Response refused = gateway.send(capped);
        assertThat(refused.verdict()).isEqualTo("429 rate_limit_exceeded");
        assertThat(Stream.of("x-olc-rule", "retry-after", "retry-after-ms", "x-should-retry"))
                .map(refused::header)
                .containsExactly("narrow", "30", "30000", null);
        JsonNode record = gateway.records().get(2);
        assertThat(Stream.of("tenant", "key_id", "model", "rule", "limit", "used"))
                .map(field -> record.get(field).asString())
                .containsExactly("red", "red-ci", "m", "narrow", "2", "2");

        gateway.clock().advance(Duration.ofSeconds(30));
        assertThat(statuses(capped, capped)).containsExactly(200, 429);
    }

    @Test
    void aRuleThatARouteNamesAppliesOnlyThere() {
        ScriptedBackend server = rig.backend().always(call -> call.complete(1, 1));
        String file = """
        pools: {main: {endpoints: ['%s'], models: [m]}}
        routes: [{id: trial, uri: 'olc://main', predicates: [Header=X-Trial], filters: [Olc=%s]}]
        rules: [{name: once, limits: {requests: 1, reset: day}}]
        """;
        TestGateway named = rig.gateway(file.formatted(server.url(), "once"));
        Request trial = Request.chat().header("X-Trial", "yes");

        assertThat(Stream.of(Request.chat(), trial, trial, Request.chat())
                        .map(request -> named.send(request).status()))
                .containsExactly(200, 200, 429, 200);
        assertThat(named.tryReload(file.formatted(server.url(), "twice")))
                .singleElement()
                .asString()
                .contains("names no rule");
    }
}
