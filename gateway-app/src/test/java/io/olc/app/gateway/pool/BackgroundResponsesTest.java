package io.olc.app.gateway.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.call.Settlement;
import io.olc.testing.TestRedis;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class BackgroundResponsesTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final Request CREATE = Request.post("/v1/responses", "{'model':'m','input':'Hi','background':true}")
            .key("sk-a");
    private static final Request STREAM = CREATE.withBody(CREATE.body().replace("{", "{\"stream\":true,"));
    private static final String USAGE = "{\"input_tokens\":3,\"output_tokens\":40}";
    private static final String QUEUED = response("queued", "null");
    private static final String CANCELLED = response("cancelled", "null");
    private static final String COMPLETED = response("completed", USAGE);
    private static final String CREATED = "data: {\"type\":\"response.created\",\"response\":" + QUEUED + "}\n\n";
    private static final String TOKEN = "data: {\"type\":\"response.output_text.delta\",\"delta\":\"word\"}\n\n";
    private static final String LAST = "data: {\"type\":\"response.completed\",\"response\":" + COMPLETED + "}\n\n";
    private static final String GONE = "{\"error\":{}}";
    private static final String DOWN = "";
    private static final String PATH = "/v1/responses/resp_1";
    private static final String ONE_AT_A_TIME = "rules: [{name: one, match: {model: m}, limits: [{concurrency: 1}]}]\n";

    private final AtomicReference<String> stored = new AtomicReference<>(QUEUED);

    /** It keeps one response as vLLM does, and leaves the test to answer its creation and its streams. */
    private final ScriptedBackend backend = rig.backend().always(call -> {
        String now = stored.get();
        if (call.target().equals(PATH + "/cancel")) {
            call.answer(stored.compareAndSet(QUEUED, CANCELLED) ? 200 : 400, CANCELLED);
        } else if (call.target().equals(PATH) && now.equals(DOWN)) {
            call.answer(502, "Bad gateway");
        } else if (call.target().equals(PATH)) {
            call.answer(now.equals(GONE) ? 404 : 200, now);
        }
    });

    private static String response(String status, String usage) {
        return "{\"previous_response_id\":null,\"id\":\"resp_1\",\"status\":\"%s\",\"usage\":%s}"
                .formatted(status, usage);
    }

    private String file(String poolSettings) {
        return """
                pools: {main: {endpoints: ['%s'], models: [m], api-key: sk-pool, %s}}
                tenants: {a: {keys: [sk-a]}, b: {keys: [sk-b]}}
                """.formatted(backend.url(), poolSettings);
    }

    private List<BackendCall> callsTo(String target) {
        return backend.calls().stream()
                .filter(call -> call.target().equals(target))
                .toList();
    }

    private BackendCall awaitCall(String target) {
        Rig.eventually(() -> assertThat(callsTo(target)).isNotEmpty());
        return callsTo(target).get(0);
    }

    /** Until a poll that began after this call has been acted on. */
    private void awaitPoll() {
        int before = callsTo(PATH).size();
        Rig.eventually(() -> assertThat(callsTo(PATH)).hasSizeGreaterThan(before + 1));
    }

    /** Returns the path of the response, as its caller knows it. */
    private String queue(TestGateway gateway) {
        try (RawClient client = gateway.open(CREATE)) {
            backend.next().answer(200, QUEUED);
            JsonNode answer = client.response().json();
            assertThat(answer.get("status").asString()).isEqualTo("queued");
            return "/v1/responses/" + answer.get("id").asString();
        }
    }

    @Test
    void aQueuedResponseHoldsItsSlotsAndIsChargedOnceThoughNobodyAsksForIt() {
        TestGateway gateway = rig.gateway(file("") + ONE_AT_A_TIME);
        queue(gateway);
        awaitPoll();

        assertThat(gateway.metrics().sum("olc_in_flight")).isEqualTo(1);
        assertThat(gateway.send(CREATE).status()).isEqualTo(429);
        stored.set(COMPLETED);

        assertThat(gateway.charges()).containsExactly("429 refused 0+0", "200 completed 3+40");
        assertThat(awaitCall(PATH).headers().get("Authorization")).isEqualTo("Bearer sk-pool");
    }

    @Test
    void aCancelThroughAnotherReplicaEndsTheCallAtTheOneThatTookIt() {
        String file = file("")
                + "redis: {url: '%s', timeout: 5s}\n"
                        .formatted(rig.closing(TestRedis.standalone()).url());
        TestGateway taker = rig.ownGateway(file + ONE_AT_A_TIME, beans -> {});
        String path = queue(taker);
        TestGateway other = rig.ownGateway(file + ONE_AT_A_TIME, beans -> {});
        assertThat(other.send(CREATE).status()).isEqualTo(429);

        assertThat(other.send(Request.post(path + "/cancel", "").key("sk-a")).body())
                .contains("cancelled");

        assertThat(taker.charges()).singleElement().asString().startsWith("200 cancelled ~");
        assertThat(other.charges()).containsExactly("429 refused 0+0", "200 completed 0+0");
    }

    @Test
    void onARouteToAUrlItIsPolledWithTheRoutesPathAndCredentials() {
        TestGateway gateway = rig.gateway("""
                tenants: {a: {keys: [sk-a]}}
                routes:
                  - id: own
                    uri: '%s'
                    predicates: [Path=/v1/**]
                    filters: [PrefixPath=/llm, 'SetRequestHeader=Authorization, Bearer sk-route']
                """.formatted(backend.url()));
        queue(gateway);

        BackendCall poll = awaitCall("/llm" + PATH);
        poll.answer(200, COMPLETED);

        assertThat(poll.headers().get("Authorization")).isEqualTo("Bearer sk-route");
        assertThat(gateway.charges()).containsExactly("200 completed 3+40");
    }

    @Test
    void retrievingItCostsNoTokens() {
        TestGateway gateway = rig.gateway(file(""));
        Request retrieve = Request.get(queue(gateway)).key("sk-a");
        stored.set(COMPLETED);

        assertThat(gateway.send(retrieve).body()).contains(USAGE);
        assertThat(gateway.send(retrieve).body()).contains(USAGE);

        assertThat(gateway.charges())
                .containsExactlyInAnyOrder("200 completed 3+40", "200 completed 0+0", "200 completed 0+0");
    }

    @Test
    void aClientThatLeavesBeforeItIsToldTheIdStillPays() {
        TestGateway gateway = rig.gateway(file(""));
        RawClient client = gateway.open(CREATE);
        BackendCall call = backend.next();
        client.close();
        Rig.eventually(() ->
                assertThat(gateway.bean(Settlement.class).hasBackgroundCalls()).isTrue());
        stored.set(COMPLETED);

        call.answer(200, QUEUED);

        assertThat(gateway.charges()).containsExactly("499 completed 3+40");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            cancelled | null                                 | 200 cancelled ~\\d+\\+0
            cancelled | {"input_tokens":3,"output_tokens":7} | 200 cancelled 3\\+7
            failed    | null                                 | 200 failed 0\\+0
            incomplete| {"input_tokens":3,"output_tokens":7} | 200 completed 3\\+7
            """)
    void itIsChargedByHowItEnded(String status, String usage, String charge) {
        TestGateway gateway = rig.gateway(file(""));
        queue(gateway);

        stored.set(response(status, usage));

        assertThat(gateway.charges()).singleElement().asString().matches(charge);
    }

    @ParameterizedTest
    @CsvSource({"false, 200 cancelled ~\\d+\\+0", "true, 200 failed 0\\+0"})
    void aResponseThatHasGoneWasDeletedUnlessItsServerWasAway(boolean away, String charge) {
        TestGateway gateway = rig.gateway(file(""));
        queue(gateway);
        if (away) {
            stored.set(DOWN);
            awaitPoll();
        }

        stored.set(GONE);

        assertThat(gateway.charges()).singleElement().asString().matches(charge);
    }

    @ParameterizedTest
    @CsvSource({"200, 200 completed 3+40", "400, 400 failed 0+0"})
    void aServerWithNoBackgroundModeIsNotPolled(int status, String charge) {
        TestGateway gateway = rig.gateway(file(""));
        RawClient client = gateway.open(CREATE);

        backend.next().answer(status, COMPLETED);

        assertThat(client.response().status()).isEqualTo(status);
        assertThat(gateway.charges()).containsExactly(charge);
        assertThat(backend.calls()).hasSize(1);
    }

    @Test
    void itIsCancelledWhenThePoolsTimeRunsOut() {
        TestGateway gateway = rig.gateway(file("timeouts: {first-token: 500ms}"));

        queue(gateway);

        assertThat(gateway.onlyRecord().toString()).contains("upstream_timeout");
        assertThat(stored).hasValue(CANCELLED);
    }

    @Test
    void aGatewayThatStopsCancelsAndRecordsWhatOutlastsItsDrain() {
        TestGateway gateway = rig.ownGateway(file(""), beans -> {});
        queue(gateway);

        gateway.restart();

        assertThat(stored).hasValue(CANCELLED);
        assertThat(gateway.charges()).containsExactly("200 failed 0+0");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStreamIsChargedInFullWhetherOrNotItsClientStays(boolean leaves) {
        TestGateway gateway = rig.gateway(file(""));
        RawClient client = gateway.open(STREAM);
        BackendCall call = backend.next().beginStream().chunk(CREATED + TOKEN);
        client.readUntil("word");
        if (leaves) {
            client.close();
        }
        awaitPoll();
        assertThat(gateway.metrics().sum("olc_in_flight")).isEqualTo(1);

        call.chunk(TOKEN + LAST);

        assertThat(gateway.charges()).containsExactly("200 completed 3+40");
        if (!leaves) {
            call.end();
            assertThat(client.response().body()).contains(USAGE).doesNotContain("error");
        }
    }

    @Test
    void theStreamOfACancelledResponseEndsAndIsChargedWhatItShowed() {
        TestGateway gateway = rig.gateway(file(""));
        RawClient client = gateway.open(STREAM);
        BackendCall call = backend.next().beginStream().chunk(CREATED + TOKEN.repeat(5));
        client.readUntil("word");

        stored.set(CANCELLED);

        assertThat(client.response().body()).contains("The response was cancelled");
        assertThat(gateway.charges()).singleElement().asString().matches("200 cancelled ~\\d+\\+5");
        call.awaitClose();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSpentQuotaCancelsAStreamAtItsServer(boolean leaves) {
        TestGateway gateway = rig.gateway(file("") + "rules: [{name: q, limits: [{tokens: 100, reset: day}]}]\n");
        RawClient client = gateway.open(STREAM);
        BackendCall call = backend.next().beginStream().chunk(CREATED + TOKEN);
        client.readUntil("word");
        if (leaves) {
            client.close();
            Rig.eventually(() -> assertThat(gateway.bean(Settlement.class).hasBackgroundCalls())
                    .isTrue());
        }

        call.chunk(TOKEN.repeat(120));

        assertThat(gateway.charges()).singleElement().asString().matches("200 failed ~\\d+\\+1\\d\\d");
        assertThat(stored).hasValue(CANCELLED);
    }

    @Test
    void itsOwnerResumesAStreamForNothing() {
        TestGateway gateway = rig.gateway(file(""));
        String path = queue(gateway);
        String query = "?stream=true&starting_after=0";
        assertThat(gateway.send(Request.get(path + query).key("sk-b")).status()).isEqualTo(404);

        RawClient client = gateway.open(Request.get(path + query).key("sk-a"));
        BackendCall resumed = awaitCall(PATH + query).beginStream().chunk(TOKEN);
        client.readUntil("word");
        resumed.chunk(LAST).end();
        stored.set(COMPLETED);

        assertThat(client.response().body()).isEqualTo(TOKEN + LAST.replace("resp_1", path.split("/", -1)[3]));
        assertThat(gateway.charges())
                .containsExactlyInAnyOrder("404 refused 0+0", "200 completed 0+0", "200 completed 3+40");
    }

    @Test
    void aResumedStreamThatItsClientLeavesIsClosedAndTheWorkGoesOn() {
        TestGateway gateway = rig.gateway(file(""));
        RawClient client =
                gateway.open(Request.get(queue(gateway) + "?stream=true").key("sk-a"));
        BackendCall resumed = awaitCall(PATH + "?stream=true").beginStream().chunk(TOKEN);

        client.readUntil("word").close();

        resumed.awaitClose();
        stored.set(COMPLETED);
        assertThat(gateway.charges()).containsExactlyInAnyOrder("200 cancelled 0+0", "200 completed 3+40");
    }
}
