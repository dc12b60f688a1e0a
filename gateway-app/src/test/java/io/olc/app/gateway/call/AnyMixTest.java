package io.olc.app.gateway.call;

import static io.olc.app.rig.BackendCall.token;
import static io.olc.app.rig.Request.CHAT_ESTIMATE;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Spending;
import io.olc.app.rig.TestGateway;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Any mix of endings, run side by side, leaves exact counters, one record a call and nothing in flight. */
class AnyMixTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final int CALLS = 120;
    private static final int AT_ONCE = 8;

    private enum Ending {
        COMPLETE,
        STREAM_COMPLETE,
        MALFORMED,
        BACKEND_ERROR,
        DROP_AT_ONCE,
        DROP_MID_STREAM,
        LEAVE_UPLOADING,
        LEAVE_AT_ONCE,
        LEAVE_WAITING,
        LEAVE_MID_STREAM,
        LEAVE_AS_IT_ENDS
    }

    private final Map<String, CompletableFuture<BackendCall>> arrivals = new ConcurrentHashMap<>();
    private TestGateway gateway;

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void leavesExactCounters(long seed) throws Exception {
        ScriptedBackend backend = rig.backend()
                .always(call -> arrival(call.headers().get("X-Call")).complete(call));
        // Calls that have left may still hold a slot when the next arrives, so the limit is set only at the end.
        String file = Spending.file(backend.url()) + """
                  - {name: slots, match: {model: m}, limits: [{concurrency: %d}]}
                tags: {call: {header: X-Call}}
                record-tags: [call]
                """;
        gateway = rig.gateway(file.formatted(CALLS));
        Random random = new Random(seed);
        List<Callable<List<String>>> calls = new ArrayList<>();
        for (int i = 0; i < CALLS; i++) {
            String id = String.valueOf(i);
            Ending ending = Ending.values()[random.nextInt(Ending.values().length)];
            int input = random.nextInt(1, 500);
            int output = random.nextInt(1, random.nextInt(8) == 0 ? 1500 : 30);
            calls.add(() -> play(id, ending, input, output));
        }
        ExecutorService callers = Executors.newFixedThreadPool(AT_ONCE);
        rig.closing(callers::shutdownNow);

        List<Future<List<String>>> allowed = callers.invokeAll(calls);

        eventually(() -> assertThat(gateway.records()).hasSize(CALLS));
        List<JsonNode> records = gateway.records();
        List<String> charges = gateway.charges();
        assertThat(records).map(record -> record.at("/tags/call").asInt()).doesNotHaveDuplicates();
        for (int i = 0; i < CALLS; i++) {
            assertThat(charges.get(i))
                    .isIn(allowed.get(records.get(i).at("/tags/call").asInt()).get());
        }
        long counted = charges.stream()
                .filter(charge -> !charge.matches(".* (refused|cancelled) 0\\+0"))
                .count();
        long tokens = records.stream()
                .mapToLong(record -> record.get("input_tokens").asLong()
                        + record.get("output_tokens").asLong())
                .sum();
        assertThat(gateway.counted("olc_requests_total")).isEqualTo(CALLS);
        assertThat(gateway.counted("olc_tokens_total")).isEqualTo(tokens);
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(counted, tokens));

        gateway.reload(file.formatted(1));
        gateway.open(Request.chat().header("X-Call", "last"));
        reached("last");
        assertThat(gateway.send(Request.chat()).verdict()).isEqualTo("429 concurrency_limit_exceeded");
    }

    /** Returns the charges that are right for the call: more than one where its two sides race. */
    private List<String> play(String id, Ending ending, int input, int output) {
        Request stream = Request.stream().header("X-Call", id);
        String tokens = token("a").repeat(output - 1) + token("last");
        String exact = "200 completed " + input + "+" + output;
        String soFar = " ~" + CHAT_ESTIMATE + "+" + output;
        String unsent = "499 cancelled 0+0";
        String unanswered = "499 cancelled ~" + CHAT_ESTIMATE + "+0";
        try (RawClient client = gateway.connect()) {
            client.write(
                    switch (ending) {
                        case COMPLETE -> Request.chat().header("X-Call", id);
                        case MALFORMED -> stream.withBody("{");
                        case LEAVE_UPLOADING -> stream.header("Content-Length", 1000);
                        default -> stream;
                    });
            return switch (ending) {
                case COMPLETE -> answered(client, () -> reached(id).complete(input, output), exact);
                case STREAM_COMPLETE ->
                    answered(
                            client,
                            () -> reached(id).beginStream().chunk(tokens).endStream(input, output),
                            exact);
                case MALFORMED -> answered(client, () -> {}, "400 refused 0+0");
                case BACKEND_ERROR -> answered(client, () -> reached(id).answer(503, "{}"), "503 failed 0+0");
                case DROP_AT_ONCE -> answered(client, () -> reached(id).drop(), "502 failed 0+0");
                case DROP_MID_STREAM ->
                    answered(
                            client,
                            () -> reached(id).beginStream().chunk(tokens).drop(),
                            "200 failed" + soFar);
                case LEAVE_UPLOADING -> List.of(unsent);
                case LEAVE_AT_ONCE -> List.of(unsent, unanswered);
                case LEAVE_WAITING -> {
                    reached(id);
                    yield List.of(unanswered);
                }
                case LEAVE_MID_STREAM, LEAVE_AS_IT_ENDS -> {
                    BackendCall call = reached(id).beginStream().chunk(tokens);
                    client.readUntil("last");
                    if (ending == Ending.LEAVE_MID_STREAM) {
                        yield List.of("200 cancelled" + soFar);
                    }
                    call.endStream(input, output);
                    yield List.of("200 cancelled" + soFar, exact);
                }
            };
        }
    }

    private static List<String> answered(RawClient client, Runnable backend, String charge) {
        backend.run();
        client.response();
        return List.of(charge);
    }

    private BackendCall reached(String id) {
        return arrival(id).orTimeout(20, TimeUnit.SECONDS).join();
    }

    private CompletableFuture<BackendCall> arrival(String id) {
        return arrivals.computeIfAbsent(id, absent -> new CompletableFuture<>());
    }
}
