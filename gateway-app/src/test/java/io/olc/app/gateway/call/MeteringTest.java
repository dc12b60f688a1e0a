package io.olc.app.gateway.call;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Spending;
import io.olc.app.rig.TestGateway;
import io.olc.llm.Api;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Complete answers are charged exactly, and reach the client unchanged. */
class MeteringTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final Path RECORDINGS = Path.of("../olc-filters/src/test/resources/wire");
    private static final String MESSAGES = "'messages':[{'role':'user','content':'one two three'}]";
    private static final Map<String, String> GENERATING = Map.of(
            "/v1/chat/completions",
            MESSAGES + ",'n':2",
            "/v1/completions",
            "'prompt':['one two','three'],'max_tokens':7",
            "/v1/responses",
            "'input':'one two three'",
            "/v1/messages",
            MESSAGES + ",'max_tokens':9",
            "/api/chat",
            MESSAGES,
            "/api/generate",
            "'prompt':'one two three'");
    private static final Map<String, String> INPUT_ONLY = Map.of(
            "/v1/messages/count_tokens", MESSAGES,
            "/v1/embeddings", "'input':['one two','three']",
            "/v1/rerank", "'query':'one','documents':['two three','four']",
            "/v1/score", "'text_1':'one','text_2':['two three','four']",
            "/api/embed", "'input':'one two'");

    @Test
    void everyDefaultRouteIsChargedWhatTheBackendCounted() {
        MockServer mock = rig.mock(MockSettings.defaults().withModels("m").withInstant());
        TestGateway gateway = rig.gateway(Spending.file(mock.url()));

        GENERATING.forEach((path, fields) -> {
            assertChargedExactly(gateway, mock, path, fields + ",'stream':false");
            assertChargedExactly(gateway, mock, path, fields + ",'stream':true");
        });
        INPUT_ONLY.forEach((path, fields) -> assertChargedExactly(gateway, mock, path, fields));

        assertThat(gateway.counted("olc_tokens_total", "model=m", "kind=input")).isEqualTo(mock.promptTokens());
        assertThat(gateway.counted("olc_tokens_total", "model=m", "kind=output"))
                .isEqualTo(mock.generationTokens());
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(17, mock.promptTokens() + mock.generationTokens()));
    }

    private static void assertChargedExactly(TestGateway gateway, MockServer mock, String path, String fields) {
        long input = mock.promptTokens();
        long output = mock.generationTokens();
        gateway.send(Request.post(path, "{'model':'m'," + fields + "}"));
        assertThat(gateway.charges())
                .as("%s with %s", path, fields)
                .endsWith("200 completed " + (mock.promptTokens() - input) + "+" + (mock.generationTokens() - output));
    }

    @Test
    void recordedAnswersPassUnchangedAndCostTheirTrueCounts() throws IOException {
        ScriptedBackend backend = rig.backend();
        TestGateway gateway = rig.gateway("pools: {main: {endpoints: ['%s']}}".formatted(backend.url()));
        List<String> cases = Files.readAllLines(RECORDINGS.resolve("true-counts.csv"));

        for (String line : cases.subList(1, cases.size())) {
            String[] column = line.split(",", -1);
            replay(gateway, backend, column[0], Api.valueOf(column[1]).path());
            List<JsonNode> records = gateway.records();
            assertThat(gateway.charges()).as(line).endsWith("200 completed " + column[2] + "+" + column[4]);
            assertThat(records.get(records.size() - 1).get("cached_tokens").asString())
                    .as(line)
                    .isEqualTo(column[3]);
        }
        replay(gateway, backend, "error-over-context", "/v1/chat/completions");
        replay(gateway, backend, "error-over-context-stream", "/v1/chat/completions");

        assertThat(gateway.charges()).hasSize(17).endsWith("400 failed 0+0", "400 failed 0+0");
    }

    private static void replay(TestGateway gateway, ScriptedBackend backend, String name, String path)
            throws IOException {
        String head = recording(name + ".response.headers");
        boolean streamed = head.contains("event-stream");
        String body = recording(name + (streamed ? ".response.sse" : ".response.json"));
        RawClient client = gateway.open(Request.post(path, "").withBody(recording(name + ".request.json")));
        BackendCall call = backend.next().write(head);
        if (streamed) {
            List.of(body.split("(?<=,)", 0)).forEach(call::chunk);
            call.end();
        } else {
            call.write(body);
        }

        assertThat(client.response().body()).as(name).isEqualTo(body);
    }

    private static String recording(String file) throws IOException {
        return Files.readString(RECORDINGS.resolve(file), UTF_8);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPoolDecidesWhetherItsBackendIsAskedForUsage(boolean ask) {
        ScriptedBackend backend = rig.backend();
        rig.gateway("pools: {main: {endpoints: ['%s'], models: [m], stream-usage: %s}}".formatted(backend.url(), ask))
                .open(Request.stream());
        BackendCall call = backend.next();

        assertThat(call.body().contains("include_usage")).isEqualTo(ask);
        call.beginStream().endStream(1, 1);
    }

    @Test
    void onlyACallerThatAskedSeesUsage() {
        MockServer mock = rig.mock(MockSettings.defaults().withModels("m").withInstant());
        TestGateway gateway = rig.gateway(Spending.file(mock.url()));

        assertThat(gateway.send(Request.stream()).body()).doesNotContain("prompt_tokens");
        assertThat(gateway.send(Request.stream("'stream_options':{'include_usage':false}"))
                        .body())
                .doesNotContain("prompt_tokens");
        assertThat(gateway.send(Request.stream("'stream_options':{'include_usage':true}"))
                        .body())
                .contains("prompt_tokens");
        assertThat(gateway.charges()).hasSize(3).containsOnly("200 completed 6+32");
    }

    @Test
    void aLargeAnswerIsChargedByTheUsageAtItsEnd() {
        String piece = "x".repeat(4096);
        String answer = BackendCall.completion(piece.repeat(1280), 200, 500);
        ScriptedBackend backend = rig.backend().always(call -> call.answer(200, answer));
        TestGateway gateway = rig.gateway(Spending.file(backend.url()));

        assertThat(gateway.send(Request.chat()).body().equals(answer)).isTrue();
        assertThat(gateway.charges()).containsExactly("200 completed 200+500");
    }
}
