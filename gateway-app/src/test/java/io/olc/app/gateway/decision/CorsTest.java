package io.olc.app.gateway.decision;

import static io.olc.app.rig.Request.chat;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CorsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String APP = "https://app.example";
    private static final String ALLOW_ORIGIN = "access-control-allow-origin";
    private static final String CORS = """
            cors: {origins: ["HTTPS://App.example:443/", "https://*.corp.example"]}
            tenants: {team: {keys: [sk-team]}}
            """;
    /** The default route, a metered call on a declared one, and one that the framework sends. */
    private static final List<Request> EACH_WAY =
            List.of(chat(), chat().to("/x/v1/chat/completions"), Request.post("/x/other", "{}"));

    private ScriptedBackend backend;
    private TestGateway gateway;

    private void start(String more) {
        backend = rig.backend()
                .always(call -> call.answer(
                        200,
                        BackendCall.completion("Hello", 1, 1),
                        "Access-Control-Allow-Origin: *",
                        "Access-Control-Allow-Credentials: true",
                        "Vary: Accept-Encoding"));
        gateway = rig.gateway("""
                pools: {main: {endpoints: ["%s"], models: [m]}}
                routes: [{id: x, uri: "%<s", predicates: [Path=/x/**]}]
                """.formatted(backend.url()) + more);
    }

    private Response preflight(String path, String origin) {
        return gateway.send(new Request("OPTIONS", path, "", "")
                .header("Origin", origin)
                .header("Access-Control-Request-Method", "POST")
                .header("Access-Control-Request-Headers", "anthropic-version,authorization,x-stainless-os"));
    }

    @Test
    void aPreflightNeedsNoKeyAndLeavesNoRecord() {
        start(CORS);
        for (Request request : EACH_WAY) {
            Response answer = preflight(request.target(), "https://chat.corp.example");
            assertThat(answer.status()).isEqualTo(204);
            assertThat(answer.header(ALLOW_ORIGIN)).isEqualTo("https://chat.corp.example");
            assertThat(answer.header("access-control-allow-methods")).isEqualTo("POST");
            assertThat(answer.header("access-control-allow-headers"))
                    .isEqualTo("anthropic-version,authorization,x-stainless-os");
        }
        assertThat(backend.calls()).isEmpty();
        assertThat(gateway.records()).isEmpty();
    }

    @Test
    void answersHaveOurHeadersInPlaceOfTheBackends() {
        start(CORS);
        for (Request request : EACH_WAY) {
            Response answer = gateway.send(request.key("sk-team").header("Origin", APP));
            assertThat(answer.status()).isEqualTo(200);
            assertThat(answer.headers().getAll(ALLOW_ORIGIN)).containsExactly(APP);
            assertThat(answer.header("access-control-allow-credentials")).isNull();
            assertThat(answer.headers().getAll("vary")).containsOnlyOnce("Accept-Encoding", "Origin");
        }
        assertThat(backend.next().headers().get("origin")).isNull();
        Response withoutOrigin = gateway.send(chat().key("sk-team"));
        assertThat(withoutOrigin.header(ALLOW_ORIGIN)).isNull();
        assertThat(withoutOrigin.headers().getAll("vary")).contains("Origin");
    }

    @Test
    void aPageCanReadRefusalsAndLimits() {
        start(CORS + "rules: [{name: plan, limits: {requests: 1, reset: day}}]\nsessions: {messages: 5}\n");
        Request call = chat().header("Origin", APP).header("X-Session-Id", "s");

        assertReadable(gateway.send(call), 401, "x-request-id");
        assertReadable(gateway.send(call.to("/nowhere")), 404, "x-request-id");
        assertReadable(gateway.send(call.key("sk-team")), 200, "x-ratelimit-limit-requests", "x-olc-session-window");
        assertReadable(
                gateway.send(call.key("sk-team")),
                429,
                "x-olc-rule",
                "retry-after",
                "retry-after-ms",
                "x-should-retry");
    }

    private static void assertReadable(Response answer, int status, String... exposed) {
        assertThat(answer.status()).isEqualTo(status);
        assertThat(answer.header(ALLOW_ORIGIN)).isEqualTo(APP);
        assertThat(answer.header("access-control-expose-headers").split(", ")).contains(exposed);
    }

    @Test
    void anUnlistedOriginIsRefused() {
        start(CORS);
        for (String origin : List.of("http://app.example", "https://a.corp.example.test", "null")) {
            assertRefused(preflight("/v1/messages", origin));
            assertRefused(gateway.send(chat().key("sk-team").header("Origin", origin)));
        }
        assertThat(backend.calls()).isEmpty();
        assertThat(gateway.send(chat().key("sk-team").header("Origin", "https://gateway"))
                        .status())
                .isEqualTo(200);
    }

    @Test
    void withoutCorsOnlyTheGatewaysOwnPagesMayCall() {
        start("");
        for (Request request : EACH_WAY) {
            assertRefused(
                    gateway.send(request.header("Content-Type", "text/plain").header("Origin", APP)));
            assertThat(preflight(request.target(), APP).header(ALLOW_ORIGIN)).isNull();
        }
        assertRefused(gateway.send(chat().header("Origin", "http://localhost:3000")));
        // Its Host says the same, but the name is not this machine's own.
        assertRefused(gateway.send(chat().header("Origin", "http://gateway")));
        assertThat(backend.calls()).isEmpty();

        for (Request request : EACH_WAY) {
            Response answer = gateway.send(
                    request.header("Origin", "http://localhost:8080").header("Sec-Fetch-Site", "same-origin"));
            assertThat(answer.status()).isEqualTo(200);
            assertThat(answer.header(ALLOW_ORIGIN)).isNull();
        }
    }

    private static void assertRefused(Response answer) {
        assertThat(answer.verdict()).isEqualTo("403 access_denied");
        assertThat(answer.header(ALLOW_ORIGIN)).isNull();
    }

    @Test
    void anOriginWithAPathOrNoSchemeIsAnError() {
        start("");
        String file = "pools: {p: {endpoints: ['%s']}}\ncors: {origins: [app.example, 'https://app.example/chat']}\n";
        assertThat(gateway.tryReload(file.formatted(backend.url())))
                .hasSize(2)
                .allSatisfy(problem -> assertThat(problem.message()).contains("is not an origin"));
    }
}
