package io.olc.app.gateway.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Io;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Plays back what {@code bin/conformance --record} saw, and holds the charges to vLLM's counters. */
class VllmRecordingsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final Path RECORDINGS = Path.of("../olc-filters/src/test/resources/wire/vllm");

    /** A row of counts.csv: how far vLLM's counters rose during a call. */
    record Case(String name, String path, int status, long input, long output) {
        String request() {
            return recording(name + ".request.json");
        }

        String head() {
            return recording(name + ".response.headers");
        }

        /** Binary numbers are replaced by as many letters, since the rig sends text. */
        String body() {
            if (head().contains("octet-stream")) {
                return "x".repeat(Io.get(() -> Files.readAllBytes(RECORDINGS.resolve(name + ".response.bin"))).length);
            }
            return recording(name + (head().contains("event-stream") ? ".response.sse" : ".response.json"));
        }

        /** vLLM's counter has a prompt once for each choice, and its usage has it once. */
        String tokens() {
            return input / JsonMapper.shared().readTree(request()).path("n").asInt(1) + "+" + output;
        }

        /** The gateway always asks for usage, so it never meets the other streams. */
        boolean hasUsage() {
            return (head() + body()).matches("(?s).*\"(prompt|input)_tokens\":.*");
        }
    }

    private ScriptedBackend backend;
    private TestGateway gateway;

    @BeforeEach
    void start() {
        backend = rig.backend().page("/v1/models", probe -> probe.answer(200, recording("models.response.json")));
        gateway = rig.gateway("pools: {main: {endpoints: ['%s']}}".formatted(backend.url()));
        Rig.eventually(
                () -> assertThat(gateway.send(Request.get("/v1/models")).body()).contains("max_model_len"));
    }

    static List<Case> answers() {
        return cases().stream()
                .filter(each -> !each.name().startsWith("error-") && each.hasUsage())
                .toList();
    }

    static List<Case> refusals() {
        return cases().stream().filter(each -> each.status() != 200).toList();
    }

    @ParameterizedTest
    @MethodSource("answers")
    void anAnswerPassesUnchangedAndCostsWhatVllmCounted(Case recorded) {
        assertThat(replay(recorded, recorded).body()).isEqualTo(recorded.body());
        assertThat(gateway.charges()).endsWith("200 completed " + recorded.tokens());
    }

    @ParameterizedTest
    @MethodSource("refusals")
    void aRefusalPassesUnchangedAndCostsNothing(Case recorded) {
        Response response = replay(recorded, recorded);

        assertThat(response.status()).isEqualTo(recorded.status());
        assertThat(response.body()).isEqualTo(recorded.body());
        assertThat(gateway.charges()).endsWith(recorded.status() + " failed 0+0");
    }

    @ParameterizedTest
    @CsvSource({
        "chat-stream, chat-stream-continuous-usage",
        "chat-stream-usage, chat-stream-continuous-usage",
        "chat-tool-stream, chat-tool-stream-continuous-usage",
        "completions-stream, completions-stream-continuous-usage",
        "completions-stream-usage, completions-stream-continuous-usage"
    })
    void aCallerGetsOnlyTheUsageThatItAskedFor(String asked, String answered) {
        Response response = replay(named(asked), named(answered));

        assertThat(backend.calls().get(0).body()).contains("continuous_usage_stats");
        assertThat(events(response.body())).isEqualTo(events(named(asked).body()));
        assertThat(gateway.charges())
                .endsWith("200 completed " + named(answered).tokens());
    }

    @ParameterizedTest
    @ValueSource(strings = {"chat", "completions", "chat-burst", "chat-tool", "chat-n2", "completions-two-prompts"})
    void aStreamLeftBeforeItsTotalsCostsItsRunningUsage(String name) {
        Case recorded = named(name + "-stream-continuous-usage");
        String body = recorded.body();
        String choices = body.substring(0, body.lastIndexOf("data: {"));

        try (RawClient client = open(recorded)) {
            backend.next().write(recorded.head()).chunk(choices);
            client.readUntil(choices);
        }

        backend.calls().get(0).awaitClose();
        assertThat(gateway.charges()).last().asString().contains("cancelled").endsWith(recorded.tokens());
    }

    @Test
    void aStreamThatFailsCostsWhatItLastReported() {
        Case recorded = named("error-chat-mid-stream");

        assertThat(replay(recorded, recorded).body()).isEqualTo(recorded.body());
        // vLLM also counts the token that broke the grammar, which it never sent.
        assertThat(gateway.charges())
                .last()
                .asString()
                .contains("failed")
                .endsWith(recorded.input() + "+" + (recorded.output() - 1));
    }

    private Response replay(Case asked, Case answered) {
        RawClient client = open(asked);
        BackendCall call = backend.next().write(answered.head());
        if (answered.head().contains("transfer-encoding: chunked")) {
            List.of(answered.body().split("(?<=,)", 0)).forEach(call::chunk);
            call.end();
        } else {
            call.write(answered.body());
        }
        return client.response();
    }

    private RawClient open(Case recorded) {
        return gateway.open(Request.post(recorded.path(), "").withBody(recorded.request()));
    }

    /** Without what differs from call to call, nor the fingerprint, which vLLM moves to the chunk of totals. */
    private static List<JsonNode> events(String stream) {
        return stream.lines()
                .filter(line -> line.startsWith("data: {"))
                .map(line -> line.substring("data: ".length()).replaceAll("cmpl-[\\w-]+", ""))
                .map(data -> (ObjectNode) JsonMapper.shared().readTree(data))
                .<JsonNode>map(event -> event.remove(List.of("created", "system_fingerprint")))
                .toList();
    }

    private static Case named(String name) {
        return cases().stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    private static List<Case> cases() {
        return recording("counts.csv")
                .lines()
                .skip(1)
                .map(line -> line.split(",", -1))
                .map(cell -> new Case(
                        cell[0], cell[1], Integer.parseInt(cell[2]), Long.parseLong(cell[3]), Long.parseLong(cell[4])))
                .toList();
    }

    private static String recording(String file) {
        return Io.get(() -> Files.readString(RECORDINGS.resolve(file)));
    }
}
