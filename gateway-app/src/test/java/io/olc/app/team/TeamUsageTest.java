package io.olc.app.team;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import io.olc.app.rig.Cli;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class TeamUsageTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final ScriptedBackend backend = rig.backend().always(call -> call.complete(7, 3));

    /** A call costs 0.000000013. The second tenant's name begins with the first's. */
    private String file(int calls) {
        return """
                pools: {main: {endpoints: ['%s'], models: [m]}}
                aliases: {best: m}
                time-zone: Asia/Kolkata
                tenants: {a: {keys: [sk-a, sk-a2]}, a-rival: {keys: [sk-rival]}}
                tags: {user: [{header: X-User}]}
                record-tags: [user]
                prices: {currency: EUR, models: {m: {input: 0.001, output: 0.002}}}
                rules: [{name: few, per: tenant, limits: [{requests: %d, reset: month}]}]
                """.formatted(backend.url(), calls);
    }

    private static Response usage(TestGateway gateway, String key) {
        gateway.clock().advance(Duration.ofSeconds(1));
        return gateway.send(Request.get("/olc/usage").key(key));
    }

    private static List<String> rows(JsonNode rows, String... fields) {
        return rows.valueStream()
                .map(row -> Stream.of(fields)
                        .map(field -> row.get(field).asString())
                        .collect(Collectors.joining(" ")))
                .toList();
    }

    /** Three calls pass, and the fourth is refused. */
    private static String callAsBothTeams(TestGateway one, TestGateway other) {
        one.send(chat().key("sk-a").header("X-User", "ann:1"));
        other.send(chat().key("sk-a").header("X-User", "ann:1"));
        other.send(chat().model("best").key("sk-a2").header("X-User", "bob"));
        one.send(chat().key("sk-rival").header("X-User", "rival-user"));
        one.send(chat().model("rival-model").key("sk-rival"));
        return other.send(chat().key("sk-a2").header("X-User", "bob")).header("x-request-id");
    }

    private static void assertShown(TestGateway gateway, String refusedId) {
        Response answer = usage(gateway, "sk-a");
        assertThat(answer.body()).doesNotContain("rival").contains("\"currency\":\"EUR\"", "\"spend\":0.000000039");
        JsonNode usage = answer.json();
        assertThat(rows(usage.get("days"), "day", "requests", "refused", "input_tokens"))
                .containsExactly("2030-01-01 3 1 21");
        assertThat(rows(usage.get("hours"), "hour", "requests", "refused"))
                .containsExactly("2030-01-01T05:00:00+05:30 3 1");
        assertThat(rows(usage.get("keys"), "requests", "refused")).containsExactly("2 0", "1 1");
        assertThat(rows(usage.get("tags"), "tag", "value", "output_tokens"))
                .containsExactly("user ann:1 6", "user bob 3");
        assertThat(rows(usage.get("refusals"), "request_id", "rule", "code"))
                .containsExactly(refusedId + " few insufficient_quota");
        assertThat(usage.get("may_be_short")).isEmpty();
        String[] columns = {"model", "served_model", "requests", "refused", "input_tokens", "output_tokens", "spend"};
        assertThat(rows(usage.get("models"), columns))
                .hasSize(2)
                .containsExactlyInAnyOrderElementsOf(rows(
                        Cli.ask(gateway, "usage --tenant a --format json")
                                .json()
                                .get("rows"),
                        columns));
    }

    @Test
    void aTeamSeesItsOwnBillOnASpentQuotaAndAfterARestart() {
        TestGateway gateway = rig.ownGateway(file(3), beans -> {});
        String refusedId = callAsBothTeams(gateway, gateway);
        assertThat(usage(gateway, "sk-wrong").verdict()).isEqualTo("401 invalid_api_key");
        assertThat(gateway.send(Request.get("/olc/usage?period=year").key("sk-a"))
                        .body())
                .contains("today, month or 30d");
        assertShown(gateway, refusedId);
        gateway.restart();
        assertShown(gateway, refusedId);

        gateway.clock().advance(Duration.ofDays(3));
        JsonNode later = usage(gateway, "sk-a").json();
        assertThat(List.of("days", "keys", "hours", "refusals"))
                .map(part -> later.get(part).size())
                .containsExactly(1, 2, 0, 0);
        assertThat(gateway.send(Request.get("/olc/usage?period=today").key("sk-a"))
                        .json()
                        .get("keys"))
                .isEmpty();
    }

    @Test
    void everyReplicaShowsTheSameThroughALossAndPollingSparesRedis() {
        TestRedis redis = rig.closing(TestRedis.standalone(TestRedis.Option.ACL));
        String yaml = file(3) + "redis: {url: '%s', timeout: 5s}\n".formatted(redis.url());
        TestGateway one = rig.ownGateway(yaml, beans -> {});
        TestGateway other = rig.ownGateway(yaml, beans -> {});
        String refusedId = callAsBothTeams(one, other);
        eventually(() -> assertShown(one, refusedId));

        // As for a day that version 0.1.0 wrote.
        redis.commands().del(redis.commands().keys("*-index:*").toArray(String[]::new));
        assertShown(one, refusedId);

        redis.commands().configResetstat();
        for (int i = 0; i < 20; i++) {
            assertThat(one.send(Request.get("/olc/usage").key("sk-a2")).status())
                    .isEqualTo(200);
        }
        assertThat(redis.commands().info("commandstats")).doesNotContain("zrangebylex");

        redis.commands().flushall();
        eventually(() -> assertShown(other, refusedId));

        redis.kill();
        eventually(() -> assertThat(usage(one, "sk-a").verdict()).isEqualTo("503 unavailable"));
    }

    @Test
    void aTokensUserSeesNoOtherUser() throws JOSEException {
        ECKey key = new ECKeyGenerator(Curve.P_256).keyID("k").generate();
        ScriptedBackend issuer = rig.backend();
        String discovery = "{\"issuer\":\"%1$s\",\"jwks_uri\":\"%1$s/keys\"}".formatted(issuer.url());
        issuer.always(call -> call.answer(200, call.target().equals("/keys") ? new JWKSet(key).toString() : discovery));
        TestGateway gateway = rig.gateway(file(2).replace("X-User}", "X-User}, {claim: sub}")
                + "jwt: {issuer: '%s', audience: llm, tenant-claim: team}\n".formatted(issuer.url()));
        Map<String, String> tokens = new HashMap<>();
        for (String user : List.of("ann", "bob")) {
            var jwt = new SignedJWT(
                    new JWSHeader.Builder(JWSAlgorithm.ES256).keyID("k").build(),
                    new JWTClaimsSet.Builder()
                            .issuer(issuer.url().toString())
                            .audience("llm")
                            .subject(user)
                            .claim("team", "a")
                            .claim("exp", gateway.clock().epochMillis() / 1000 + 3600)
                            .build());
            jwt.sign(new ECDSASigner(key));
            tokens.put(user, jwt.serialize());
            assertThat(gateway.send(chat().key(jwt.serialize())).status()).isEqualTo(200);
        }
        String anns = gateway.send(chat().key(tokens.get("ann"))).header("x-request-id");
        for (int i = 0; i < 70; i++) {
            gateway.send(chat().model("bobs-model").key(tokens.get("bob")));
        }

        Response answer = gateway.send(
                Request.get("/olc/usage?period=today").key(tokens.get("ann")).header("X-User", "bob"));

        assertThat(answer.body()).doesNotContain("bob");
        assertThat(rows(answer.json().get("tags"), "value", "requests")).containsExactly("ann 1");
        assertThat(rows(answer.json().get("refusals"), "request_id")).containsExactly(anns);
        assertThat(answer.json().get("keys")).isEmpty();
        assertThat(usage(gateway, "sk-a").json().get("refusals")).hasSize(20);
    }

    @Test
    void withNoTenantsACallerSeesOnlyItsOwnRefusals() {
        TestGateway gateway = rig.gateway("""
                pools: {main: {endpoints: ['%s'], models: [m]}}
                tags: {user: {header: X-User}}
                record-tags: [user]
                """.formatted(backend.url()));
        gateway.send(chat().model("anns-model").key("first").header("X-User", "ann"));

        assertThat(usage(gateway, "second").body()).contains("\"refusals\":[]").doesNotContain("ann");
        assertThat(usage(gateway, "first").json().get("refusals")).hasSize(1);
    }

    @Test
    void valuesBeyondTheBoundAreOneRow() {
        TestGateway gateway = rig.gateway(file(100));
        for (int i = 0; i < 55; i++) {
            gateway.send(chat().key("sk-a").header("X-User", i == 0 ? "other" : i));
        }

        JsonNode tags = gateway.send(Request.get("/olc/usage?period=today").key("sk-a"))
                .json()
                .get("tags");

        assertThat(tags).hasSize(51);
        assertThat(rows(tags, "value", "requests")).contains("other 1").endsWith("other 5");
    }

    @Test
    void aDeclaredRouteKeepsThePagesPath() {
        TestGateway gateway =
                rig.gateway("routes: [{id: all, uri: '%s', predicates: [Path=/**]}]\n".formatted(backend.url()));

        assertThat(gateway.send(Request.get("/olc/")).body()).contains("prompt_tokens");
    }
}
