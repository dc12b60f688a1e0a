package io.olc.app.mock;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.mock.engine.EngineSettings;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The mock answers the requests that were recorded from vLLM in vLLM's shapes. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MockLikenessTest {
    private static final Path RECORDINGS = Path.of("../olc-filters/src/test/resources/wire/vllm");
    private static final String CACHE_CONFIG = "vllm:cache_config_info{";
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final MockServer mock = MockServer.start(MockSettings.defaults()
            .withModels("HuggingFaceTB/SmolLM2-135M-Instruct")
            .withEngine(EngineSettings.DEFAULT.withKvTokens(32_768).withSpeed(50)));

    @AfterAll
    void stop() {
        mock.close();
    }

    @ParameterizedTest
    @CsvSource({
        "error-chat-bad-field, /v1/chat/completions",
        "error-chat-stream-options, /v1/chat/completions",
        "error-chat-unknown-model, /v1/chat/completions",
        "error-messages-bad-field, /v1/messages",
        "error-messages-unknown-model, /v1/messages",
        "error-responses-bad-field, /v1/responses",
        "error-responses-unknown-model, /v1/responses"
    })
    void errorsDifferOnlyInTheirMessage(String name, String path) throws Exception {
        HttpResponse<String> answer = post(name, path);

        assertThat(recording(name + ".response.headers")).startsWith("HTTP/1.1 " + answer.statusCode());
        assertThat(withoutMessage(answer.body())).isEqualTo(withoutMessage(recording(name + ".response.json")));
    }

    @ParameterizedTest
    @CsvSource({
        "responses-tool-stream, /v1/responses, /type",
        "messages-stream, /v1/messages, /type",
        "messages-tool-stream, /v1/messages, /delta/type",
        "chat-tool-stream, /v1/chat/completions, /choices/0/finish_reason",
        "chat-stream-continuous-usage, /v1/chat/completions, /usage/completion_tokens",
        "completions-stream-continuous-usage, /v1/completions, /usage/completion_tokens"
    })
    void streamsTakeTheSameSteps(String name, String path, String pointer) throws Exception {
        assertThat(steps(post(name, path).body(), pointer))
                .hasSizeGreaterThan(1)
                .isEqualTo(steps(recording(name + ".response.sse"), pointer));
    }

    @Test
    void vllmHasEverySeriesOfTheMetricsPage() throws Exception {
        assertThat(series(recording("metrics-idle.response.txt"))).containsAll(series(get("/metrics")));
    }

    @Test
    void vllmHasEveryLabelOfTheCachesSettings() throws Exception {
        assertThat(cacheLabels(get("/metrics")))
                .isNotEmpty()
                .isSubsetOf(cacheLabels(recording("metrics-idle.response.txt")));
    }

    @Test
    void theModelsCardIsPartOfVllms() throws Exception {
        JsonNode card = JsonMapper.shared().readTree(get("/v1/models")).at("/data/0");
        JsonNode real =
                JsonMapper.shared().readTree(recording("models.response.json")).at("/data/0");

        assertThat(List.of("id", "object", "owned_by", "root", "parent", "max_model_len"))
                .allSatisfy(field -> assertThat(card.path(field)).isEqualTo(real.get(field)));
    }

    /** With N for each number. */
    private static List<String> cacheLabels(String page) {
        return page.lines()
                .filter(line -> line.startsWith(CACHE_CONFIG))
                .map(line -> line.substring(CACHE_CONFIG.length(), line.indexOf('}')))
                .flatMap(labels -> Stream.of(labels.replaceAll("\\d+", "N").split(",")))
                .toList();
    }

    private static List<String> series(String page) {
        return page.lines()
                .filter(line -> !line.startsWith("#") && !line.startsWith(CACHE_CONFIG))
                .map(line -> line.replaceAll(" \\S+$", ""))
                .toList();
    }

    /** The values that a field takes from event to event, without repeats. */
    private static List<String> steps(String stream, String pointer) {
        List<String> steps = new ArrayList<>();
        stream.lines().filter(line -> line.startsWith("data: {")).forEach(line -> {
            String value =
                    JsonMapper.shared().readTree(line.substring(6)).at(pointer).toString();
            if (steps.isEmpty() || !steps.get(steps.size() - 1).equals(value)) {
                steps.add(value);
            }
        });
        return steps;
    }

    private static JsonNode withoutMessage(String body) {
        JsonNode error = JsonMapper.shared().readTree(body);
        error.withObject("/error").remove("message");
        return error;
    }

    private HttpResponse<String> post(String name, String path) throws Exception {
        var body = BodyPublishers.ofString(recording(name + ".request.json"));
        return CLIENT.send(
                HttpRequest.newBuilder(mock.url().resolve(path)).POST(body).build(), BodyHandlers.ofString());
    }

    private String get(String path) throws Exception {
        return CLIENT.send(HttpRequest.newBuilder(mock.url().resolve(path)).build(), BodyHandlers.ofString())
                .body();
    }

    private static String recording(String file) throws IOException {
        return Files.readString(RECORDINGS.resolve(file));
    }
}
