package io.olc.app.gateway.pool;

import static io.olc.app.rig.BackendCall.token;
import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Request.stream;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Spending;
import io.olc.app.rig.TestGateway;
import io.olc.call.MemoryBudget;
import io.olc.model.Clock;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A batch call that has no answer yet, and an interactive one that waits behind it at the backend. */
class TakeBackTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String BEAT = ": keep-alive\n\n";

    private final ScriptedBackend backend = rig.backend();
    private TestGateway gateway;

    private String file(String settings) {
        return Spending.file(backend.url()).replace("models: [m]", "models: [m], " + settings) + """
                tenants:
                  urgent: {keys: [urgent], priority: interactive}
                  bulk: {keys: [bulk], priority: batch}
                """;
    }

    private void start(String settings) {
        gateway = rig.gateway(file(settings));
    }

    /** Sends an interactive call, and answers it only once the gateway has hung up on this one. */
    private void displace(BackendCall victim) {
        victim.body();
        RawClient urgent = gateway.open(stream().key("urgent"));
        BackendCall blocked = backend.next();
        gateway.clock().advance(Duration.ofSeconds(2));
        victim.awaitClose();
        blocked.beginStream().chunk(token("u")).endStream(1, 1);
        urgent.response();
    }

    /** Shows that the scheduler has had its chance, by another batch call that is taken back. */
    private void displaceAWitness() {
        RawClient witness = gateway.open(chat().key("bulk"));
        displace(backend.next());
        backend.next().complete(1, 1);
        witness.response();
    }

    @Test
    void anUnstreamedCallIsAnsweredChargedAndRecordedOnce() {
        start("heartbeat: off");
        RawClient client = gateway.open(chat().key("bulk"));
        BackendCall first = backend.next();

        displace(first);
        BackendCall second = backend.next();
        second.complete(10, 5);

        assertThat(second.body()).isEqualTo(first.body());
        assertThat(client.response().body()).isEqualTo(BackendCall.completion("Hello", 10, 5));
        assertThat(gateway.charges()).containsExactly("200 completed 1+1", "200 completed 10+5");
        Response ledger = gateway.send(Request.get("/ledger").key("bulk"));
        assertThat(ledger.header("x-ratelimit-remaining-requests")).isEqualTo("" + (1_000_000_000 - 2));
        assertThat(ledger.header("x-ratelimit-remaining-tokens")).isEqualTo("" + (1_000_000_000 - 17));
    }

    @ParameterizedTest
    @ValueSource(strings = {"off", "20ms"})
    void aStreamThatHasOnlyItsHeadIsOneWholeAnswer(String heartbeat) {
        start("heartbeat: " + heartbeat);
        RawClient client = gateway.open(stream().key("bulk"));
        BackendCall first = backend.next().beginStream();
        if (!heartbeat.equals("off")) {
            client.readUntil(BEAT + BEAT);
        }

        displace(first);
        backend.next().beginStream().chunk(token("a")).endStream(10, 5);

        assertThat(client.response().body().replace(BEAT, "")).isEqualTo(token("a") + BackendCall.DONE);
        assertThat(gateway.charges()).containsExactly("200 completed 1+1", "200 completed 10+5");
    }

    @Test
    void anErrorOnTheSecondTryIsAnEventOnceACommentHasSentTheFirstHead() {
        start("heartbeat: 300ms");
        RawClient client = gateway.open(stream().key("bulk"));
        BackendCall first = backend.next().beginStream();
        client.readUntil(BEAT);

        displace(first);
        backend.next().answer(500, "{\"message\":\"out of memory\"}");

        assertThat(client.response().body()).contains("data: ", "upstream_error", "out of memory");
        assertThat(gateway.charges()).containsExactly("200 completed 1+1", "200 failed 0+0");
    }

    @Test
    void aTurnThatIsTakenBackIsKeptOnce() {
        gateway = rig.gateway(file("heartbeat: off") + "sessions: {history: {}}\n");
        Request turn = stream().key("bulk").header("X-Session-Id", "taken-back");
        RawClient client = gateway.open(turn);

        displace(backend.next().beginStream());
        backend.next().beginStream().chunk(token("Answer")).endStream(10, 5);
        client.response();
        gateway.open(turn);

        assertThat(backend.next().body()).containsOnlyOnce("Answer");
    }

    @Test
    void aCallEndsThoughItIsInTheWayAgainAndAgain() {
        start("heartbeat: off");
        // Otherwise the first blocked call's wait would pass for the backend's own speed.
        RawClient quick = gateway.open(chat().key("bulk"));
        backend.next().complete(1, 1);
        quick.response();
        RawClient client = gateway.open(chat().key("bulk"));
        for (int i = 0; i < 3; i++) {
            displace(backend.next());
        }
        BackendCall last = backend.next();

        displaceAWitness();
        last.complete(10, 5);

        assertThat(client.response().status()).isEqualTo(200);
        assertThat(gateway.metrics().sum("olc_endpoint_up")).isOne();
    }

    @Test
    void aReloadedTargetSaysWhenAndACallerWhoLeavesAfterwardsPaysNothing() {
        start("heartbeat: off");
        RawClient client = gateway.open(stream().key("bulk"));
        BackendCall first = backend.next();
        gateway.open(stream().key("urgent"));
        BackendCall blocked = backend.next();
        gateway.reload(file("targets: {first-token: 200ms}"));

        gateway.clock().advance(Duration.ofMillis(300));
        first.awaitClose();
        eventually(() -> assertThat(gateway.metrics().sum("olc_queued")).isOne());
        client.close();

        eventually(() -> assertThat(gateway.metrics().sum("olc_queued")).isZero());
        blocked.beginStream().chunk(token("u")).endStream(1, 1);
        assertThat(gateway.charges()).containsExactly("499 cancelled 0+0", "200 completed 1+1");
    }

    @Test
    void aResponseAndAStreamThatHasSentAByteStay() {
        start("heartbeat: off");
        RawClient response = gateway.open(
                Request.post("/v1/responses", "{'model':'m','input':'Hi'}").key("bulk"));
        BackendCall stored = backend.next();
        RawClient greeted = gateway.open(stream().key("bulk"));
        BackendCall greeting = backend.next().beginStream().chunk(": hello\n\n");
        greeted.readUntil("hello");

        displaceAWitness();
        stored.answer(200, "{\"usage\":{\"input_tokens\":3,\"output_tokens\":4}}");
        greeting.chunk(token("a")).endStream(10, 5);

        assertThat(List.of(response, greeted))
                .allMatch(client -> client.response().status() == 200);
        assertThat(backend.calls()).hasSize(5);
    }

    @Test
    void aBodyIsKeptUntilTheAnswerBeginsOrItsRoomIsNeeded() {
        gateway = rig.ownGateway(
                file("heartbeat: off"),
                beans -> beans.registerBean(MemoryBudget.class, () -> new MemoryBudget(16_000, 1, Clock.SYSTEM)));
        Request large = stream("'padding':'" + "x".repeat(10_000) + "'").key("bulk");
        RawClient client = gateway.open(large);
        BackendCall ousted = backend.next();
        ousted.body();
        gateway.awaitMetric("olc_buffered_body_bytes", large.body().length());

        gateway.open(large);
        backend.next().beginStream().chunk(token("a"));
        gateway.awaitMetric("olc_buffered_body_bytes", 0);
        displaceAWitness();
        ousted.beginStream().chunk(token("a")).endStream(10, 5);

        assertThat(client.response().body()).isEqualTo(token("a") + BackendCall.DONE);
    }
}
