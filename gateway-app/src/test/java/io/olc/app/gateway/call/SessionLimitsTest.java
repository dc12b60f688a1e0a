package io.olc.app.gateway.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Crowd;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A session's window, as its caller sees it. */
class SessionLimitsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String ID = "X-Session-Id";
    private static final String WINDOW = "x-olc-session-window";
    private static final String MESSAGES_LEFT = "x-olc-session-remaining-messages";
    private static final String TOKENS_LEFT = "x-olc-session-remaining-tokens";
    private static final Request CALL = Request.chat().header(ID, "s");

    private ScriptedBackend backend;
    private TestGateway gateway;

    private void start(String yaml) {
        backend = rig.backend().always(call -> call.complete(10, 5));
        gateway = rig.gateway(file(yaml));
    }

    private String file(String yaml) {
        return "pools: {main: {endpoints: ['%s'], concurrency: unlimited}}\n%s".formatted(backend.url(), yaml);
    }

    private long admitted(Request request, int calls) {
        List<Integer> statuses = Stream.generate(() -> gateway.send(request).status())
                .limit(calls)
                .toList();
        assertThat(statuses).isSubsetOf(200, 429);
        return statuses.stream().filter(status -> status == 200).count();
    }

    private void pass(long seconds) {
        gateway.clock().advance(Duration.ofSeconds(seconds));
    }

    @Test
    void identicalCallsInOneMillisecondEachCount() {
        start("sessions: {messages: 37}");

        List<String> verdicts = Crowd.send(gateway, 100, 100, i -> CALL);

        assertThat(verdicts)
                .containsOnly("200", "429 rate_limit_exceeded")
                .filteredOn("200"::equals)
                .hasSize(37);
        assertThat(backend.calls()).hasSize(37);
        assertThat(admitted(Request.chat().header(ID, "other"), 1)).isOne();
        assertThat(gateway.send(Request.chat()).header(WINDOW)).isNull();
        assertThat(gateway.admin("/api/sessions/hottest").json().at("/0/id").asString())
                .isEqualTo("s");
    }

    @Test
    void eachCallLeavesTheWindowWhenTheRefusalSaid() {
        start("sessions: {window: 1m, messages: 2}");
        Response first = gateway.send(CALL);
        assertThat(first.header(WINDOW)).isEqualTo("1m0s");
        assertThat(first.header(MESSAGES_LEFT)).isEqualTo("1");
        assertThat(first.header(TOKENS_LEFT)).isNull();
        pass(20);
        gateway.send(CALL);

        Response refused = gateway.send(CALL);

        assertThat(refused.header("x-olc-rule")).isEqualTo("sessions");
        assertThat(refused.header("retry-after-ms")).isEqualTo("40000");
        assertThat(refused.header(MESSAGES_LEFT)).isEqualTo("0");
        gateway.clock().advance(Duration.ofMillis(39_999));
        assertThat(admitted(CALL, 1)).isZero();
        gateway.clock().advance(Duration.ofMillis(1));
        assertThat(admitted(CALL, 3)).isOne();
    }

    @Test
    void tokensAreReservedAndThenSettled() {
        backend = rig.backend();
        gateway = rig.gateway(file("sessions: {tokens: 100}"));
        Request large = Request.chat("'max_tokens':85").header(ID, "s");
        RawClient client = gateway.open(large);
        BackendCall running = backend.next();
        assertThat(gateway.send(large).verdict()).isEqualTo("429 rate_limit_exceeded");

        running.complete(10, 5);
        assertThat(client.response().header(TOKENS_LEFT)).isEqualTo("5");
        gateway.awaitIdle();

        backend.always(call -> call.complete(10, 200));
        assertThat(gateway.send(Request.chat("'max_tokens':1").header(ID, "s")).header(TOKENS_LEFT))
                .isEqualTo("74");
        gateway.awaitIdle();
        assertThat(admitted(CALL, 1)).isZero();
        pass(300);
        assertThat(admitted(CALL, 1)).isOne();
    }

    @Test
    void aRefusalByEitherTakesNothingFromTheOther() {
        start("""
                sessions: {window: 1h, messages: 2}
                rules: [{name: team, limits: [{requests: 3, every: 1m}]}]
                """);
        Request other = Request.chat().header(ID, "other");

        assertThat(admitted(CALL, 5)).isEqualTo(2);
        assertThat(admitted(other, 5)).isOne();
        assertThat(gateway.send(other).header("x-olc-rule")).isEqualTo("team");
        pass(60);
        assertThat(admitted(other, 5)).isOne();
    }

    @Test
    void aDenseSessionIsSqueezedAndSilenceRestoresItButGivesNoMore() {
        start(
                "sessions: {window: 50s, messages: 10, shrink-above: 4, min-window: 10s, max-window: 60s, grow-after: 30s}");
        assertThat(admitted(CALL, 12)).isEqualTo(8);
        assertThat(gateway.send(CALL).header(WINDOW)).isEqualTo("40s");
        pass(10);
        assertThat(gateway.send(CALL).header(WINDOW)).isEqualTo("32s");

        pass(60);
        assertThat(gateway.send(CALL).header(WINDOW)).isEqualTo("50s");
        pass(300);
        Response rested = gateway.send(CALL);
        assertThat(rested.header(WINDOW)).isEqualTo("1m0s");
        assertThat(rested.header(MESSAGES_LEFT)).isEqualTo("9");
    }

    @Test
    void aTagNamesTheSessionOfCallsThatMatch() {
        start("""
                tags: {chat: {body: /metadata/chat}}
                sessions: {tag: chat, match: {model: m}, messages: 1}
                """);
        Request tagged = Request.chat("'metadata':{'chat':'a'}");

        assertThat(admitted(tagged, 2)).isOne();
        assertThat(admitted(Request.chat("'metadata':{'chat':'b'}"), 2)).isOne();
        assertThat(admitted(tagged.model("other"), 2)).isEqualTo(2);
        assertThat(admitted(CALL, 2)).isEqualTo(2);
    }

    @Test
    void anIdBelongsToTheTenant() {
        start("tenants: {a: {keys: [sk-a1, sk-a2]}, b: {keys: [sk-b]}}\nsessions: {messages: 1}");

        assertThat(Stream.of("sk-a1", "sk-a2", "sk-b").map(key -> admitted(CALL.key(key), 2)))
                .containsExactly(1L, 0L, 1L);
    }

    @Test
    void withoutTenantsAnIdBelongsToTheCredential() {
        start("sessions: {messages: 1}");

        assertThat(Stream.of(CALL.key("one"), CALL.header("x-api-key", "one"), CALL.key("two"), CALL)
                        .map(call -> admitted(call, 2)))
                .containsExactly(1L, 0L, 1L, 1L);
    }

    @Test
    void aBadIdIsRefused() {
        start("sessions: {messages: 1}");

        assertThat(Stream.of("x".repeat(257), "two words", "né")
                        .map(id -> gateway.send(Request.chat().header(ID, id)).verdict()))
                .containsOnly("400 invalid_request");
        assertThat(backend.calls()).isEmpty();
        assertThat(admitted(Request.chat().header(ID, "{a}:/*" + "x".repeat(250)), 2))
                .isOne();
    }

    @Test
    void shadowModeOnlyReports() {
        start("mode: shadow\nsessions: {messages: 1}");

        assertThat(admitted(CALL, 3)).isEqualTo(3);
        assertThat(gateway.records())
                .filteredOn(record -> record.path("rule").asString("").equals("sessions"))
                .hasSize(2);
    }

    @Test
    void aReloadKeepsTheCount() {
        start("sessions: {messages: 2}");
        assertThat(admitted(CALL, 3)).isEqualTo(2);

        gateway.reload(file("sessions: {messages: 3, tokens: 1M}"));

        assertThat(admitted(CALL, 3)).isOne();
    }
}
