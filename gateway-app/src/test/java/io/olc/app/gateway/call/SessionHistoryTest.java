package io.olc.app.gateway.call;

import static io.olc.app.rig.Talk.ask;
import static io.olc.app.rig.Talk.heardBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Talk;
import io.olc.app.rig.TestGateway;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The conversation that the gateway keeps, without Redis. */
class SessionHistoryTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String STREAM = "'stream':true";
    private static final String TENANTS = "tenants: {a: {keys: [sk-a]}, b: {keys: [sk-b]}}\n";

    private ScriptedBackend backend;
    private TestGateway gateway;

    private String file(String yaml) {
        backend = rig.backend().always(Talk::reply);
        return "pools: {main: {endpoints: ['%s'], concurrency: unlimited}}\n%s".formatted(backend.url(), yaml);
    }

    private void start(String yaml) {
        gateway = rig.gateway(file(yaml));
    }

    /** Runs a turn, and returns what the backend got. */
    private List<String> turn(Request request) {
        Response response = gateway.send(request);
        assertThat(response.status()).as(response.body()).isEqualTo(200);
        return heardBy(backend);
    }

    private static Request withSystem(Request request, String text) {
        return request.withBody(request.body().replace("[{", "[{\"role\":\"system\",\"content\":\"" + text + "\"},{"));
    }

    @ParameterizedTest
    @CsvSource({"/v1/chat/completions,false", "/v1/chat/completions,true", "/v1/messages,false", "/v1/messages,true"})
    void theBackendGetsTheWholeConversation(String path, boolean stream) {
        start("sessions: {history: true}");

        for (String text : List.of("one", "你好", "one")) {
            turn(ask("s", text, "'stream':" + stream).to(path));
        }

        assertThat(heardBy(backend)).containsExactly("one", "re:one", "你好", "re:你好", "one");
        assertThat(turn(ask("other", "new").to(path))).containsExactly("new");
    }

    @Test
    void historyIsOffUnlessAskedFor() {
        start("sessions: {messages: 5}");
        turn(ask("s", "one"));

        assertThat(turn(ask("s", "two"))).containsExactly("two");
        assertThat(gateway.send(Talk.read("s")).status()).isEqualTo(404);
    }

    @Test
    void keptMessagesCountAsInput() {
        start("sessions: {history: true}\nrules: [{name: in, limits: [{input-tokens: 1500, every: 1m}]}]");
        turn(ask("s", "word ".repeat(800)));

        assertThat(gateway.send(ask("s", "short")).verdict()).isEqualTo("413 request_too_large");
        assertThat(turn(ask("other", "short"))).containsExactly("short");
    }

    @Test
    void oneTurnRunsAtATimeAndIsStoredBeforeItsEndIsSeen() {
        start("sessions: {history: true}");
        backend.always(call -> {});
        RawClient first = gateway.open(ask("s", "one", STREAM));
        BackendCall running = backend.next().beginStream().chunk(BackendCall.token("Hello"));
        first.readUntil("Hello");

        assertThat(gateway.send(ask("s", "early")).verdict()).isEqualTo("409 session_busy");
        assertThat(gateway.send(Talk.delete("s")).status()).isEqualTo(409);

        backend.always(Talk::reply);
        running.chunk(BackendCall.usageEvent(10, 1) + BackendCall.DONE);
        first.readUntil("[DONE]");
        assertThat(turn(ask("s", "two"))).containsExactly("one", "Hello", "two");
        running.end();
    }

    @Test
    void aFailedTurnStoresNothing() {
        start("sessions: {history: true}");
        turn(ask("s", "one"));
        List<Consumer<BackendCall>> failures = List.of(
                call -> call.answer(400, "{}"),
                call -> call.beginStream().chunk(BackendCall.token("half")).drop(),
                call -> call.beginStream().chunk(BackendCall.token("half")).end(),
                call -> call.beginStream()
                        .chunk("data: {\"error\":{\"message\":\"no\"}}\n\n" + BackendCall.DONE)
                        .end());
        for (Consumer<BackendCall> failure : failures) {
            backend.always(failure);
            assertThat(gateway.send(withSystem(ask("s", "two", STREAM), "lost")).status())
                    .isNotEqualTo(409);
        }

        backend.always(Talk::reply);
        assertThat(turn(ask("s", "two"))).containsExactly("one", "re:one", "two");
    }

    @Test
    void aCancelledOrRefusedTurnStoresNothing() {
        start("sessions: {history: true}\nrules: [{name: slow, limits: [{requests: 1, every: 1s}]}]");
        backend.always(call -> call.beginStream().chunk(BackendCall.token("half")));
        gateway.open(ask("s", "one", STREAM)).readUntil("half").close();
        gateway.awaitIdle();
        assertThat(gateway.send(ask("s", "one")).status()).isEqualTo(429);

        gateway.clock().advance(Duration.ofSeconds(1));
        backend.always(Talk::reply);
        assertThat(turn(ask("s", "one"))).containsExactly("one");
    }

    @Test
    void oldTurnsLeaveWholeAndTheSystemMessageStaysUntilTheSessionEnds() {
        start("sessions: {window: 1m, ttl: 10m, history: true}");
        turn(withSystem(ask("s", "one"), "be brief"));
        gateway.clock().advance(Duration.ofSeconds(40));
        turn(ask("s", "two"));
        gateway.clock().advance(Duration.ofSeconds(40));

        assertThat(turn(ask("s", "three"))).containsExactly("be brief", "two", "re:two", "three");
        assertThat(turn(withSystem(ask("s", "four"), "be kind"))).startsWith("be kind", "two");
        gateway.clock().advance(Duration.ofMinutes(10));
        assertThat(turn(ask("s", "five"))).containsExactly("five");
    }

    @Test
    void aSessionsCapEvictsOldTurnsAndRefusesOneThatCannotFit() {
        start("sessions: {history: {max-size: 1KiB}}");
        List<String> texts = List.of("a".repeat(180), "b".repeat(180), "c".repeat(180));
        texts.forEach(text -> turn(ask("s", text)));

        assertThat(gateway.send(ask("s", "x".repeat(1024))).verdict()).isEqualTo("413 request_too_large");
        assertThat(turn(ask("s", "d")))
                .containsExactly(texts.get(1), "re:" + texts.get(1), texts.get(2), "re:" + texts.get(2), "d");
    }

    @Test
    void aTenantsCapStopsOnlyThatTenantUntilItDeletesASession() {
        start(TENANTS + "sessions: {history: {max-size: 2KiB, max-tenant-size: 2KiB}}");
        turn(ask("first", "x".repeat(700)).key("sk-a"));
        Request second = ask("second", "x".repeat(700));

        assertThat(gateway.send(second.key("sk-a")).verdict()).isEqualTo("429 insufficient_quota");
        turn(second.key("sk-b"));
        gateway.send(Talk.delete("first").key("sk-a"));
        assertThat(turn(second.key("sk-a"))).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"true", "false"})
    void onlyItsOwnerReadsOrDeletesASession(boolean tenants) {
        start((tenants ? TENANTS : "") + "sessions: {history: true}");
        turn(ask("{a}?%", "secret").key("sk-a"));
        Request read = Talk.read("%7Ba%7D%3F%25");
        Request delete = Talk.delete("%7Ba%7D%3F%25");

        assertThat(gateway.send(read).status()).isEqualTo(tenants ? 401 : 404);
        assertThat(gateway.send(read.key("sk-b")).status()).isEqualTo(404);
        assertThat(gateway.send(delete.key("sk-b")).status()).isEqualTo(404);
        assertThat(turn(ask("{a}?%", "mine").key("sk-b"))).containsExactly("mine");
        assertThat(Talk.said(gateway.send(read.key("sk-a")).json())).containsExactly("secret", "re:secret");

        assertThat(gateway.send(delete.key("sk-a")).status()).isBetween(200, 204);
        assertThat(gateway.send(read.key("sk-a")).status()).isEqualTo(404);
        assertThat(turn(ask("{a}?%", "anew").key("sk-a"))).containsExactly("anew");
    }

    @Test
    void theQueryNamesAnIdThatNoPathMayHold() {
        start("sessions: {history: true}");
        turn(ask("a/..;\\+", "one"));
        String target = "/olc/sessions?id=a%2F..%3B%5C%2B";

        assertThat(Talk.said(gateway.send(Request.get(target)).json())).containsExactly("one", "re:one");
        assertThat(gateway.send(new Request("DELETE", target, "", "")).status()).isEqualTo(200);
        assertThat(gateway.send(Request.get("/olc/sessions")).verdict()).isEqualTo("400 invalid_request");
    }

    @Test
    void aToolCallCutOffByItsCapReachesTheClientAndIsKeptWithoutArguments() {
        start("sessions: {history: true}");
        String answer = "{'choices':[{'message':{'tool_calls':[{'id':'a','function':{'name':'f','arguments':'{'}}]}}]}"
                .replace('\'', '"');
        backend.always(call -> call.answer(200, answer));

        assertThat(gateway.send(ask("s", "one")).body()).isEqualTo(answer);
        assertThat(gateway.send(Talk.read("s"))
                        .json()
                        .at("/messages/1/tool_calls/0/function/arguments")
                        .asString())
                .isEqualTo("{}");
    }

    @Test
    void anAnswerTooLargeToKeepIsNotRetried() {
        start("sessions: {history: {max-size: 1KiB}}");
        backend.always(call -> call.answer(200, BackendCall.completion("x".repeat(2000), 1, 1)));

        Response response = gateway.send(ask("s", "one"));

        assertThat(response.verdict()).isEqualTo("502 upstream_error");
        assertThat(response.header("x-should-retry")).isEqualTo("false");
    }

    @Test
    void whatHistoryCannotTakeIsRefusedAndLeavesTheSessionFree() {
        start("sessions: {history: true}");
        turn(ask("s", "one"));

        assertThat(gateway.send(ask("s", "two", "'n':2")).verdict()).isEqualTo("400 invalid_request");
        assertThat(gateway.send(ask("s", "two").to(Talk.MESSAGES)).status()).isEqualTo(400);
        assertThat(turn(ask("s", "two"))).containsExactly("one", "re:one", "two");
    }

    @Test
    void historyAndItsDeletionSurviveARestart() {
        gateway = rig.ownGateway(file("sessions: {history: true}"), beans -> {});
        turn(ask("gone", "one"));
        gateway.send(Talk.delete("gone"));
        turn(ask("s", "one"));

        gateway.restart();

        assertThat(turn(ask("s", "two"))).containsExactly("one", "re:one", "two");
        assertThat(turn(ask("gone", "two"))).containsExactly("two");
    }
}
