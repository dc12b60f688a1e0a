package io.olc.app.identity;

import static io.olc.app.rig.Request.chat;
import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSSigner;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Talk;
import io.olc.app.rig.TestGateway;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TokensTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final ScriptedBackend backend = rig.backend().always(call -> call.complete(1, 1));
    private final ScriptedBackend issuer = rig.backend();
    private ECKey key;
    private TestGateway gateway;

    @BeforeEach
    void publishAKey() throws JOSEException {
        key = newKey("first");
        publish(key);
    }

    private static ECKey newKey(String id) throws JOSEException {
        return new ECKeyGenerator(Curve.P_256).keyID(id).generate();
    }

    private void publish(JWK... keys) {
        String discovery = "{\"issuer\":\"%s\",\"jwks_uri\":\"%s/keys\"}".formatted(issuer.url(), issuer.url());
        issuer.always(call -> call.answer(
                200,
                call.target().equals("/.well-known/openid-configuration")
                        ? discovery
                        : new JWKSet(List.of(keys)).toString()));
    }

    private String pool() {
        return "pools: {main: {endpoints: ['%s'], models: [m]}}\n".formatted(backend.url());
    }

    private String file() {
        return pool() + "jwt: {issuer: '%s', audience: llm, tenant-claim: team}\n".formatted(issuer.url());
    }

    private void start(String more) {
        gateway = rig.gateway(file() + "tenants: {search: {}, ops: {keys: sk-ops}}\n" + more);
    }

    private long in(int seconds) {
        return gateway.clock().epochMillis() / 1000 + seconds;
    }

    private JWTClaimsSet.Builder claims() {
        return new JWTClaimsSet.Builder()
                .issuer(issuer.url().toString())
                .audience("llm")
                .claim("team", "search")
                .claim("exp", in(3600));
    }

    private static String sign(JWTClaimsSet.Builder claims, JWSAlgorithm algorithm, String keyId, JWSSigner signer)
            throws JOSEException {
        var jwt = new SignedJWT(new JWSHeader.Builder(algorithm).keyID(keyId).build(), claims.build());
        jwt.sign(signer);
        return jwt.serialize();
    }

    private static String sign(JWTClaimsSet.Builder claims, ECKey with) throws JOSEException {
        return sign(claims, JWSAlgorithm.ES256, with.getKeyID(), new ECDSASigner(with));
    }

    private String verdict(String token) {
        return gateway.send(chat().key(token)).verdict();
    }

    /** Lets time pass until the answer comes, since the call waits for a fetch. */
    private String verdictAfterFetch(String token) {
        var answer = CompletableFuture.supplyAsync(() -> verdict(token));
        Rig.eventually(() -> {
            gateway.clock().advance(Duration.ofMillis(100));
            assertThat(answer).isDone();
        });
        return answer.join();
    }

    private long fetches() {
        return issuer.calls().stream()
                .filter(call -> call.target().equals("/keys"))
                .count();
    }

    @Test
    void aTokenNamesItsTenantAndTagsAndStaysInTheGateway() throws JOSEException {
        RSAKey rsa = new RSAKeyGenerator(2048).keyID("rsa").generate();
        publish(key, rsa);
        start("""
                tags: {user: {claim: /person/id}}
                record-tags: user
                rules: [{name: each, per: user, limits: {requests: 1, every: 1h}}]
                """);
        String ann = sign(claims().claim("person", Map.of("id", "ann")), key);
        String bob = sign(claims().claim("person", Map.of("id", 7)), JWSAlgorithm.RS256, "rsa", new RSASSASigner(rsa));

        assertThat(verdictAfterFetch(ann)).isEqualTo("200");
        assertThat(verdict(ann)).isEqualTo("429 rate_limit_exceeded");
        assertThat(gateway.send(chat().header("x-api-key", bob)).status()).isEqualTo(200);
        assertThat(verdict("sk-ops")).isEqualTo("200");

        assertThat(backend.calls())
                .hasSize(3)
                .allSatisfy(
                        call -> assertThat(call.headers().entries().toString()).doesNotContain(ann, bob));
        assertThat(gateway.records().get(0).toString())
                .contains("\"tenant\":\"search\"", "\"ann\"")
                .doesNotContain(ann);
    }

    @Test
    void aGlobAdmitsTheTenantsThatFitIt() throws JOSEException {
        gateway = rig.gateway(file() + "tenants: {'team-*': {}}\n");

        assertThat(verdictAfterFetch(sign(claims().claim("team", "team-new"), key)))
                .isEqualTo("200");
        assertThat(gateway.onlyRecord().get("tenant").asString()).isEqualTo("team-new");
        for (String other : List.of("search", "team-*")) {
            assertThat(verdict(sign(claims().claim("team", other), key))).isEqualTo("403 access_denied");
        }
    }

    @Test
    void aBadTokenIsRefusedWithItsReason() throws JOSEException {
        start("");
        String good = sign(claims().claim("nbf", in(30)), key);
        assertThat(verdictAfterFetch(good)).isEqualTo("200");

        Map.of(
                        sign(claims().issuer("https://elsewhere.example"), key),
                        "another issuer",
                        sign(claims().audience("mail"), key),
                        "another audience",
                        sign(claims().claim("exp", in(-1)), key),
                        "has expired",
                        sign(claims().claim("exp", null), key),
                        "no expiry",
                        sign(claims().claim("nbf", in(600)), key),
                        "not valid yet",
                        sign(claims().claim("team", List.of("search", "ops")), key),
                        "one value",
                        sign(claims(), newKey("first")),
                        "not signed by any",
                        sign(
                                claims(),
                                JWSAlgorithm.HS256,
                                "first",
                                new MACSigner(key.toPublicKey().getEncoded())),
                        "RSA or ECDSA",
                        new PlainJWT(claims().build()).serialize(),
                        "not a signed JWT",
                        "eyJ.x.y",
                        "not a signed JWT")
                .forEach((token, reason) -> {
                    Response response = gateway.send(chat().key(token));
                    assertThat(response.verdict()).as(reason).isEqualTo("401 invalid_api_key");
                    assertThat(response.body()).contains(reason);
                });
        assertThat(verdict(sign(claims().claim("team", "nobody"), key))).isEqualTo("403 access_denied");

        gateway.clock().advance(Duration.ofHours(1));
        assertThat(verdict(good)).isEqualTo("401 invalid_api_key");
        assertThat(backend.calls()).hasSize(1);
    }

    @Test
    void aNewKeyWorksAtOnceAndAWithdrawnOneVoidsItsTokens() throws JOSEException {
        start("");
        String old = sign(claims(), key);
        assertThat(verdictAfterFetch(old)).isEqualTo("200");
        ECKey next = newKey("next");
        publish(key, next);

        assertThat(verdictAfterFetch(sign(claims(), next))).isEqualTo("200");
        assertThat(verdict(old)).isEqualTo("200");

        publish(next);
        long before = fetches();
        gateway.clock().advance(Duration.ofMinutes(1));
        Rig.eventually(() -> assertThat(fetches()).isGreaterThan(before));
        Rig.eventually(() -> assertThat(verdictAfterFetch(old)).isEqualTo("401 invalid_api_key"));
    }

    @Test
    void unknownKeyIdsShareAFetch() throws JOSEException {
        start("");
        assertThat(verdictAfterFetch(sign(claims(), key))).isEqualTo("200");
        long before = fetches();
        String unknown = sign(claims(), newKey("unknown"));
        List<RawClient> waiting = Stream.generate(() -> gateway.open(chat().key(unknown)))
                .limit(20)
                .toList();
        gateway.awaitMetric("olc_open_calls", 20);

        assertThat(verdictAfterFetch(unknown)).isEqualTo("401 invalid_api_key");
        gateway.clock().advance(Duration.ofSeconds(2));
        assertThat(waiting)
                .allSatisfy(client -> assertThat(client.response().status()).isEqualTo(401));
        assertThat(fetches() - before).isBetween(1L, 3L);
    }

    @Test
    void keysOutlastAnOutageAndAReloadDuringIt() throws JOSEException {
        start("");
        assertThat(verdictAfterFetch(sign(claims(), key))).isEqualTo("200");
        issuer.always(call -> call.answer(500, "{}"));

        assertThat(verdictAfterFetch(sign(claims(), newKey("next")))).isEqualTo("503 unavailable");
        gateway.awaitMetric("olc_jwks_failing", 1);
        gateway.reload(file() + "tenants: {search: {}}\ntags: {user: {claim: sub}}");
        assertThat(verdict(sign(claims().subject("new"), key))).isEqualTo("200");

        publish(key);
        gateway.clock().advance(Duration.ofSeconds(10));
        gateway.awaitMetric("olc_jwks_failing", 0);
    }

    @Test
    void withoutTenantsAnyTeamMayCallButNotAnyone() throws JOSEException {
        gateway = rig.ownGateway(file().replace("team}", "team, jwks-url: '" + issuer.url() + "/keys'}"), beans -> {});

        assertThat(verdictAfterFetch(sign(claims().claim("team", List.of("new")), key)))
                .isEqualTo("200");
        assertThat(gateway.onlyRecord().get("tenant").asString()).isEqualTo("new");
        assertThat(verdict(sign(claims().claim("team", "a/b"), key))).isEqualTo("403 access_denied");
        assertThat(gateway.send(chat()).status()).isEqualTo(401);
        assertThat(issuer.calls()).allMatch(call -> call.target().equals("/keys"));
        assertThat(gateway.tryReload(pool())).singleElement().asString().contains("needs a restart");
    }

    @Test
    void aSessionBelongsToTheTokensSubject() throws JOSEException {
        backend.always(Talk::reply);
        start("sessions: {messages: 2, history: true}");
        String alice = sign(claims().subject("alice").claim("team", "ops"), key);
        String renewed = sign(claims().subject("alice").claim("team", "ops").jwtID("2"), key);
        String bob = sign(claims().subject("bob").claim("team", "ops"), key);
        gateway.send(Talk.ask("s", "key").key("sk-ops"));
        assertThat(verdictAfterFetch(alice)).startsWith("200");
        gateway.send(Talk.ask("s", "one").key(alice));

        assertThat(gateway.send(Talk.read("s").key(bob)).status()).isEqualTo(404);
        assertThat(gateway.send(Talk.delete("s").key(bob)).status()).isEqualTo(404);
        gateway.send(Talk.ask("s", "two").key(renewed));
        assertThat(Talk.heardBy(backend)).containsExactly("one", "re:one", "two");
        assertThat(gateway.send(Talk.ask("s", "three").key(alice)).status()).isEqualTo(429);
        gateway.send(Talk.ask("s", "mine").key(bob));
        assertThat(Talk.heardBy(backend)).containsExactly("mine");
        assertThat(Talk.said(gateway.send(Talk.read("s").key("sk-ops")).json())).containsExactly("key", "re:key");
    }

    @Test
    void aStoredResponseBelongsToTheTokensSubject() throws JOSEException {
        backend.always(call -> call.answer(200, "{\"id\":\"resp_1\",\"object\":\"response\",\"output\":[]}"));
        start("");
        String alice = sign(claims().subject("alice"), key);
        assertThat(verdictAfterFetch(alice)).startsWith("200");
        String id = gateway.send(Request.post("/v1/responses", "{'model':'m','input':'Hi'}")
                        .key(alice))
                .json()
                .get("id")
                .asString();
        Request next = Request.post("/v1/responses", "{'model':'m','input':'Hi','previous_response_id':'" + id + "'}");

        assertThat(gateway.send(next.key(sign(claims().subject("bob"), key))).status())
                .isEqualTo(404);
        assertThat(gateway.send(next.key(alice)).status()).isEqualTo(200);
    }
}
