package io.olc.app.gateway.proxy;

import static io.olc.app.rig.Request.chat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.io.IOException;
import java.net.Socket;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What reaches a backend, and what does not. */
class GuardTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String KEY = "sk-team";

    private final ScriptedBackend backend = rig.backend().always(call -> call.complete(1, 1));
    private final TestGateway gateway = rig.gateway("""
            max-body: 4KiB
            pools:
              main: {endpoints: ["%1$s"], models: [m, private]}
              locked: {endpoints: ["%1$s"], models: [locked], api-key: sk-backend}
            routes: [{id: files, uri: "%1$s", predicates: [Path=/files/**]}]
            tenants: {team: {keys: [sk-team], models: {not: private}}}
            rules: [{name: once, match: {model: m}, limits: [{requests: 1, reset: day}]}]
            """.formatted(backend.url()));

    static Stream<Arguments> badRequests() {
        Request good = chat().key(KEY);
        String padding = "x".repeat(5000);
        return Stream.of(
                arguments("400 invalid_request", good.withBody("{\"model\":")),
                arguments("400 invalid_request", good.withBody("")),
                arguments("400 invalid_request", good.withBody("{\"messages\":[]}")),
                arguments("400 invalid_request", chat("'model':'private'").key(KEY)),
                arguments(
                        "400 invalid_request",
                        chat("'a':" + "[".repeat(1000) + "]".repeat(1000)).key(KEY)),
                arguments("400 invalid_request", good.to("/v1/chat/completions;x=1")),
                arguments("400 invalid_request", good.to("/v1%2Fchat/completions")),
                arguments("400 invalid_request", good.to("/../v1/chat/completions")),
                arguments("400 invalid_request", good.to("/files/%zz")),
                arguments("400 invalid_request", good.to("/files/%ff")),
                arguments("400 invalid_request", good.to("/files/{a|b}")),
                arguments("400 invalid_request", good.to("/files/é")),
                arguments("400 invalid_request", good.to("/files/a b")),
                arguments("400 invalid_request", good.to("/v1/chat/completions?a=100%")),
                arguments("400 invalid_request", good.header("Bad Name", "a")),
                arguments("400 invalid_request", good.header("Content-Length", "many")),
                arguments("413 request_too_large", good.to("/files/" + padding.repeat(14))),
                arguments("413 request_too_large", good.header("X-Padding", padding.repeat(14))),
                arguments("401 invalid_api_key", chat()),
                arguments("401 invalid_api_key", chat().key("sk-wrong").header("Content-Length", 4000)),
                arguments("401 invalid_api_key", Request.get("/v1/models")),
                arguments("401 invalid_api_key", Request.get("/files/a")),
                arguments("403 access_denied", good.model("private")),
                arguments("404 model_not_found", good.model("unknown")),
                arguments("404 not_found", good.to("/invocations")),
                arguments("404 not_found", good.to("/x/v1/chat/completions")),
                arguments("404 not_found", good.to("/files/../sleep")),
                arguments("404 not_found", Request.get("/v1/chat/completions").key(KEY)),
                arguments("404 not_found", Request.get("/metrics").key(KEY)),
                arguments("413 request_too_large", good.header("Content-Length", 1L << 40)),
                arguments(
                        "413 request_too_large",
                        good.header("Transfer-Encoding", "chunked").withBody("1388\r\n" + padding + "\r\n")));
    }

    @ParameterizedTest(name = "{index}: {0}")
    @MethodSource("badRequests")
    void badInputReachesNoBackendAndCostsNothing(String verdict, Request request) {
        Response response = gateway.send(request);

        assertThat(response.verdict()).isEqualTo(verdict);
        assertThat(gateway.onlyRecord().get("request_id").asString()).isEqualTo(response.header("x-request-id"));
        assertThat(gateway.charges()).containsExactly(response.status() + " refused 0+0");
        assertThat(backend.calls()).isEmpty();
        assertThat(gateway.send(chat().key(KEY)).status()).isEqualTo(200);
    }

    @Test
    void aConnectionStillWorksAfterABodyThatWasNotRead() {
        RawClient client = gateway.open(chat("'a':'" + "x".repeat(200_000) + "'"));

        assertThat(client.response().status()).isEqualTo(401);
        assertThat(client.write(chat().key(KEY)).response().status()).isEqualTo(200);
    }

    @Test
    void anUnreadableTargetOrHostIsRefusedInItsTurnAndRecordedWithoutItsQuery() {
        RawClient client = gateway.open(chat().to("/a|b?key=secret"))
                .write("GET /files/a HTTP/1.1\r\nHost: a:port\r\n\r\n")
                .write(chat().key(KEY).to("http://[::1]:80/v1/chat/completions"));

        assertThat(client.response().body()).contains("percent-encoded");
        assertThat(client.response().body()).contains("Host header");
        assertThat(client.response().status()).isEqualTo(200);
        assertThat(gateway.records())
                .extracting(record -> record.get("path").asString())
                .containsExactly("/a|b", "/files/a", "/v1/chat/completions");
    }

    @Test
    void leavingInsideTheHeadIsNoCall() throws IOException {
        try (Socket socket = new Socket(gateway.url().getHost(), gateway.url().getPort())) {
            socket.getOutputStream().write("POST /v1/chat/completions HTTP/1.1\r\nHost: a\r\nAccep".getBytes(UTF_8));
            socket.shutdownOutput();
            assertThat(socket.getInputStream().readAllBytes()).isEmpty();
        }
        gateway.send(chat().key(KEY));

        assertThat(gateway.onlyRecord().get("status").asInt()).isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/v1/chat/completions", "/files/a"})
    void aBadChunkIsRefusedAndEndsTheConnection(String path) {
        RawClient client = gateway.open(
                chat().key(KEY).to(path).header("Transfer-Encoding", "chunked").withBody("1\r\n{\r\nzz\r\n"));

        assertThat(client.response().verdict()).isEqualTo("400 invalid_request");
        client.awaitClose();
        assertThat(gateway.charges()).containsExactly("400 refused 0+0");
    }

    @Test
    void everySpellingOfAPathMeetsTheSameLimit() {
        gateway.send(chat().key(KEY).to("/v1//chat/./%63ompletions/?a=%20b"));
        assertThat(backend.next().target()).isEqualTo("/v1/chat/completions?a=%20b");

        for (String path :
                new String[] {"/v1/chat/completions/", "//v1/chat/completions", "/files/../v1/chat/completions"}) {
            assertThat(gateway.send(chat().key(KEY).to(path)).verdict())
                    .as(path)
                    .isEqualTo("429 insufficient_quota");
        }
    }

    @Test
    void keysAndPrioritiesStayBehind() {
        for (Request request : new Request[] {chat("'priority':-5"), Request.get("/files/a"), chat().model("locked")}) {
            gateway.send(request.key(KEY)
                    .header("x-api-key", KEY)
                    .header("X-vLLM-Priority", -5)
                    .header("X-Override-Priority", 9)
                    .header("X-Own", "kept"));
        }

        assertThat(backend.calls()).hasSize(3).allSatisfy(call -> {
            assertThat(call.headers().entries() + call.body())
                    .doesNotContain(KEY)
                    .doesNotContainIgnoringCase("priority");
            assertThat(call.headers().get("X-Own")).isEqualTo("kept");
        });
        assertThat(backend.calls())
                .map(call -> call.headers().get("Authorization"))
                .containsExactly(null, null, "Bearer sk-backend");
        assertThat(gateway.records() + gateway.admin("/metrics").body()).doesNotContain(KEY, "Hi there");
    }

    @Test
    void withoutTenantsCredentialsPassThroughAndCallersMintNoLabels() {
        TestGateway open = rig.gateway("pools: {main: {endpoints: ['%s']}}".formatted(backend.url()));

        open.send(chat().model("minted").key("sk-own"));
        open.send(Request.get("/minted"));

        assertThat(backend.next().headers().get("Authorization")).isEqualTo("Bearer sk-own");
        assertThat(open.counted("olc_requests_total", "model=other")).isEqualTo(2);
        assertThat(open.admin("/metrics").body()).doesNotContain("minted");
    }
}
