package io.olc.app.gateway.call;

import static io.olc.app.rig.Cli.ask;
import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.call.Limiter;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class ReservationsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String QUOTA = "{tokens: 100k, reset: month}";

    private final ScriptedBackend backend = rig.backend();

    /** Its own, so that it has learnt nothing. The limit is shared by the tenants. */
    private TestGateway gateway(String limit) {
        backend.page("/v1/models", probe -> probe.answer(200, "{\"data\":[{\"id\":\"m\",\"max_model_len\":16010}]}"));
        TestGateway gateway = rig.ownGateway("""
                pools: {main: {endpoints: ['%s'], concurrency: 500}}
                tenants: {a: {keys: [sk-a]}, b: {keys: [sk-b]}}
                rules: [{name: all, limits: [%s]}]
                """.formatted(backend.url(), limit), beans -> {});
        eventually(() -> assertThat(
                        gateway.send(Request.get("/v1/models").key("sk-a")).body())
                .contains("16010"));
        return gateway;
    }

    private static List<RawClient> open(TestGateway gateway, int calls, Request request) {
        return Stream.generate(() -> gateway.open(request)).limit(calls).toList();
    }

    private static void awaitWaiting(TestGateway gateway, int calls) {
        eventually(() -> assertThat(gateway.bean(Limiter.class).waiting()).isEqualTo(calls));
    }

    private static JsonNode bill(TestGateway gateway, String column) {
        return ask(gateway, "usage --format json").json().findValue(column);
    }

    @Test
    void smallUncappedCallsAllPassARateOnceTheUsualLengthIsKnown() {
        TestGateway gateway = gateway("{tokens: 3000, every: 1m}");
        RawClient first = gateway.open(chat().key("sk-a"));
        backend.next().complete(10, 1);
        first.response();

        List<RawClient> clients = open(gateway, 60, chat().key("sk-a"));
        Stream.generate(backend::next).limit(60).toList().forEach(call -> call.complete(10, 1));

        assertThat(clients).map(client -> client.response().status()).containsOnly(200);
    }

    @Test
    void aHugeCapReachesTheBackendAndLocksNoOneOutOfASharedRate() {
        TestGateway gateway = gateway("{tokens: 1M, every: 1m}");
        RawClient greedy = gateway.open(chat("'max_tokens':2147483647").key("sk-a"));
        BackendCall running = backend.next();
        assertThat(running.body()).contains("\"max_tokens\":2147483647");

        RawClient other = gateway.open(chat("'max_tokens':1").key("sk-b"));
        backend.next().complete(10, 1);

        assertThat(other.response().header("x-ratelimit-remaining-tokens"))
                .isEqualTo(String.valueOf(1_000_000 - (10 + 256) - (10 + 1)));
        running.complete(10, 5);
        assertThat(greedy.response().status()).isEqualTo(200);
    }

    @Test
    void choicesThatCouldOverrunAQuotaAreToldWhatWouldFit() {
        Response answer =
                gateway(QUOTA).send(chat("'n':128", "'max_tokens':16000").key("sk-a"));

        assertThat(answer.verdict()).isEqualTo("429 insufficient_quota");
        assertThat(answer.body()).contains("max_tokens of at most 787");
        assertThat(answer.header("x-should-retry")).isEqualTo("false");
        assertThat(backend.calls()).isEmpty();
    }

    @Test
    void twoHundredLongUncappedCallsPassAQuotaByLessThanOne() {
        TestGateway gateway = gateway(QUOTA);
        List<RawClient> clients = open(gateway, 200, chat().key("sk-a"));
        awaitWaiting(gateway, 194);

        backend.always(call -> call.complete(10, 16_000));
        Stream.generate(backend::next).limit(6).toList().forEach(call -> call.complete(10, 16_000));

        assertThat(clients)
                .map(client -> client.response().status())
                .filteredOn(status -> status != 429)
                .containsExactly(200, 200, 200, 200, 200, 200, 200);
        gateway.awaitIdle();
        assertThat(bill(gateway, "output_tokens").asLong()).isEqualTo(7 * 16_000);
    }

    @Test
    void uncappedCallsWithOrdinaryAnswersWaitForRoomAndAllPass() {
        TestGateway gateway = gateway(QUOTA);
        List<RawClient> clients = open(gateway, 30, chat().key("sk-a"));
        awaitWaiting(gateway, 24);

        for (int i = 0; i < 30; i++) {
            backend.next().complete(10, 50);
        }

        assertThat(clients).map(client -> client.response().status()).containsOnly(200);
    }

    @Test
    void aWaitEndsWhenItsClientLeavesOrAfterFiveSeconds() {
        TestGateway gateway = gateway("{tokens: 5000, reset: month}");
        RawClient running = gateway.open(chat().key("sk-a"));
        BackendCall call = backend.next();
        List<RawClient> waiting = open(gateway, 2, chat().key("sk-a"));
        awaitWaiting(gateway, 2);

        waiting.get(0).close();
        awaitWaiting(gateway, 1);
        gateway.clock().advance(Duration.ofSeconds(5));

        Response answer = waiting.get(1).response();
        assertThat(answer.verdict()).isEqualTo("429 rate_limit_exceeded");
        assertThat(answer.header("retry-after")).isEqualTo("1");
        call.complete(10, 5);
        assertThat(running.response().status()).isEqualTo(200);
        assertThat(backend.calls()).hasSize(1);
    }

    @Test
    void aSlowStreamIsOnTheBillAsAnEstimateUntilItsRecordReplacesThat() {
        TestGateway gateway = gateway(QUOTA);
        RawClient client = gateway.open(Request.stream().key("sk-a"));
        BackendCall call = backend.next().beginStream().chunk(BackendCall.token("one"));
        client.readUntil("one");
        gateway.clock().advance(Duration.ofSeconds(5));
        call.chunk(BackendCall.token("two"));
        eventually(() -> assertThat(bill(gateway, "estimated_output_tokens")).hasToString("2"));

        call.endStream(9, 3);
        client.response();
        gateway.awaitIdle();

        assertThat(Stream.of("requests", "input_tokens", "output_tokens", "estimated_output_tokens"))
                .map(column -> bill(gateway, column).asLong())
                .containsExactly(1L, 9L, 3L, 0L);
    }
}
