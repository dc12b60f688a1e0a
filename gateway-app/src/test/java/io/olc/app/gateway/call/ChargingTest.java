package io.olc.app.gateway.call;

import static io.olc.app.rig.BackendCall.DONE;
import static io.olc.app.rig.BackendCall.token;
import static io.olc.app.rig.BackendCall.usageEvent;
import static io.olc.app.rig.Request.CHAT_ESTIMATE;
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
import io.olc.usage.UsageListener;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What each ending costs, in the records and in the limits. */
class ChargingTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private ScriptedBackend backend;
    private TestGateway gateway;

    @BeforeEach
    void start() {
        backend = rig.backend();
        gateway = rig.gateway(Spending.file(backend.url()));
    }

    private void assertCharged(long requests, long tokens, String... records) {
        assertThat(gateway.charges()).containsExactly(records);
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(requests, tokens));
    }

    @Test
    void aRefusalTakesNothingFromOtherLimits() {
        gateway.reload(Spending.file(backend.url()) + "  - {name: one, match: {model: m}, limits: [{concurrency: 1}]}");
        RawClient first = gateway.open(chat());
        BackendCall held = backend.next();

        assertThat(gateway.send(chat()).verdict()).isEqualTo("429 concurrency_limit_exceeded");
        held.complete(7, 3);
        first.response();

        assertCharged(1, 10, "429 refused 0+0", "200 completed 7+3");
    }

    @Test
    void leavingDuringTheUploadIsFree() {
        RawClient client = gateway.connect().write(chat().head() + "{");
        eventually(() ->
                assertThat(gateway.metrics().sum("olc_buffered_body_bytes")).isPositive());
        client.close();

        assertCharged(0, 0, "499 cancelled 0+0");
    }

    @Test
    void anUnreachableBackendCostsOnlyTheRequest() {
        gateway.reload(Spending.fileWithNoWait(rig.unreachable()));

        assertThat(gateway.send(chat()).verdict()).isEqualTo("503 unavailable");
        assertCharged(1, 0, "503 failed 0+0");
    }

    @ParameterizedTest
    @ValueSource(ints = {400, 429, 500})
    void aBackendsErrorIsPassedOnAndCostsOnlyTheRequest(int status) {
        backend.always(call -> call.answer(status, "{\"detail\":\"no\"}", "Retry-After: 3"));

        Response response = gateway.send(stream());

        assertThat(response.body()).isEqualTo("{\"detail\":\"no\"}");
        assertThat(response.header("retry-after")).isEqualTo("3");
        assertCharged(1, 0, status + " failed 0+0");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "not HTTP at all\r\n\r\n",
                "HTTP/1.1 200 OK\r\nContent-Le",
                "HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\n",
                "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"
            })
    void aFailureBeforeAnyOutputCostsOnlyTheRequestAndIsNotReplayed(String lastWords) {
        backend.always(call -> call.write(lastWords).drop());

        assertThat(gateway.send(stream()).verdict()).isEqualTo("502 upstream_error");
        assertCharged(1, 0, "502 failed 0+0");
        assertThat(backend.calls()).hasSize(1);
    }

    @Test
    void anAnswerWithoutUsageIsEstimated() {
        backend.always(
                call -> call.beginStream().chunk(token("a").repeat(6) + DONE).end());

        gateway.send(stream());

        assertCharged(1, CHAT_ESTIMATE + 6, "200 completed ~10+6");
    }

    @Test
    void leavingMidStreamCostsTheOutputSoFarAndStopsTheBackend() {
        RawClient client = gateway.open(stream());
        BackendCall call = backend.next().beginStream().chunk(token("a").repeat(99) + token("last"));
        client.readUntil("last").close();

        call.awaitClose();
        assertCharged(1, CHAT_ESTIMATE + 100, "200 cancelled ~10+100");
    }

    @Test
    void leavingBetweenTheFinishReasonAndTheUsageCostsTheOutput() {
        RawClient client = gateway.open(stream());
        backend.next()
                .beginStream()
                .chunk(token("a").repeat(200) + "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\n");
        client.readUntil("stop").close();

        assertCharged(1, CHAT_ESTIMATE + 200, "200 cancelled ~10+200");
    }

    @Test
    void leavingAtTheEndMarkerIsACompletion() {
        RawClient client = gateway.open(stream());
        backend.next().beginStream().chunk(token("a")).endStream(60, 40);
        client.response();
        client.write(stream());
        backend.next().beginStream().chunk(token("a") + usageEvent(20, 10) + DONE);
        client.readUntil(DONE).close();

        assertCharged(2, 130, "200 completed 60+40", "200 completed 20+10");
    }

    @Test
    void leavingASilentStreamCostsItsInputAndStopsTheBackend() {
        RawClient client = gateway.open(stream());
        BackendCall call = backend.next();
        client.close();

        call.awaitClose();
        assertCharged(1, CHAT_ESTIMATE, "499 cancelled ~10+0");
    }

    @Test
    void leavingAnUnstreamedCallCostsItsTimeAtTheMeasuredRateUpToItsCap() {
        gateway.reload(Spending.file(backend.url()).replace("[m]", "[timed]"));
        RawClient measured = gateway.open(chat().model("timed"));
        BackendCall first = backend.next();
        gateway.clock().advance(Duration.ofSeconds(2));
        first.complete(10, 100);
        measured.response();

        for (int cap : new int[] {1000, 70}) {
            RawClient client = gateway.open(chat("'max_tokens':" + cap).model("timed"));
            BackendCall call = backend.next();
            gateway.clock().advance(Duration.ofSeconds(3));
            client.close();
            call.awaitClose();
        }

        assertCharged(3, 350, "200 completed 10+100", "499 cancelled ~10+150", "499 cancelled ~10+70");
    }

    @Test
    void aStreamThatTheBackendDropsCostsTheOutputSoFar() {
        backend.always(call ->
                call.beginStream().chunk(token("a").repeat(40) + "data: {\"cho").drop());

        assertThat(gateway.send(stream()).body())
                .startsWith(token("a").repeat(40) + "data: {\"error\"")
                .doesNotContain(DONE);
        assertCharged(1, CHAT_ESTIMATE + 40, "200 failed ~10+40");
    }

    @Test
    void anUnstreamedAnswerThatTheBackendDropsDoesNotLookWhole() {
        gateway.reload(Spending.file(backend.url()).replace("[m]", "[unmeasured]"));
        RawClient client = gateway.open(chat().model("unmeasured"));
        BackendCall call = backend.next().begin("application/json");
        gateway.clock().advance(Duration.ofSeconds(1));
        call.chunk("{\"choices\":[{\"message\":{\"content\":\"" + "word");
        client.readUntil("word");
        call.drop();

        assertThat(client.response().whole()).isFalse();
        assertCharged(1, CHAT_ESTIMATE + 20, "200 failed ~10+20");
    }

    @Test
    void outputIsReservedByAForecastAndAStreamsIsToppedUp() {
        RawClient unstreamed = gateway.open(chat("'max_tokens':3000", "'n':2"));
        BackendCall first = backend.next();
        assertThat(Spending.of(gateway).tokens()).isEqualTo(CHAT_ESTIMATE + 2 * 256);
        first.complete(0, 0);
        unstreamed.response();

        RawClient client = gateway.open(stream("'max_tokens':500"));
        BackendCall call = backend.next().beginStream();
        long forecast = Spending.of(gateway).tokens() - CHAT_ESTIMATE;
        assertThat(forecast).as("after an empty answer").isEqualTo(16);
        call.chunk(token("a").repeat(15) + token("one"));
        client.readUntil("one");
        assertThat(Spending.of(gateway).tokens()).isEqualTo(CHAT_ESTIMATE + 16 + 256);
        call.chunk(token("a").repeat(255) + token("two"));
        client.readUntil("two");
        assertThat(Spending.of(gateway).tokens()).isEqualTo(CHAT_ESTIMATE + 500);
        call.endStream(9, 272);
        client.response();

        assertThat(Spending.of(gateway)).isEqualTo(new Spending(2, 281));
    }

    @Test
    void aCapThatTheBackendIgnoresNeitherLowersTheChargeNorPassesAQuota() {
        gateway.reload(Spending.file(backend.url()) + "  - {name: small, limits: [{tokens: 500, reset: day}]}");
        RawClient leaving = gateway.open(stream("'max_completion_tokens':1"));
        BackendCall left = backend.next().beginStream().chunk(token("a").repeat(99) + token("last"));
        leaving.readUntil("last").close();
        left.awaitClose();
        gateway.awaitIdle();

        RawClient staying = gateway.open(stream("'max_completion_tokens':1"));
        backend.next().beginStream().chunk(token("a").repeat(1024));

        assertThat(staying.response().body()).contains("insufficient_quota");
        assertThat(gateway.charges()).hasSize(2).startsWith("200 cancelled ~10+100");
    }

    @Test
    void aStreamThatSpendsItsQuotaIsCut() {
        gateway.reload(Spending.file(backend.url()) + "  - {name: small, limits: [{tokens: 500, reset: day}]}");
        RawClient client = gateway.open(stream());
        BackendCall call = backend.next().beginStream().chunk(token("a").repeat(490));

        assertThat(client.response().body())
                .contains("insufficient_quota", ": 500 used.")
                .doesNotContain(DONE);
        call.awaitClose();
        assertThat(gateway.charges()).containsExactly("200 failed ~10+490");
        assertThat(gateway.send(chat()).verdict()).isEqualTo("429 insufficient_quota");
    }

    @Test
    void aListenerThatThrowsKeepsNothingFromBeingReleased() {
        ScriptedBackend server = rig.backend().always(call -> call.complete(1, 1));
        TestGateway own = rig.ownGateway(
                """
        pools: {main: {endpoints: ['%s'], models: [m], concurrency: 1}}
        rules: [{name: one, limits: {concurrency: 1}}]
        """.formatted(server.url()),
                beans -> beans.registerBean(UsageListener.class, () -> record -> {
                    throw new IllegalStateException("as the test intends");
                }));

        assertThat(Stream.generate(() -> own.send(Request.chat()).status()).limit(2))
                .containsExactly(200, 200);
        assertThat(own.charges()).containsExactly("200 completed 1+1", "200 completed 1+1");
    }
}
