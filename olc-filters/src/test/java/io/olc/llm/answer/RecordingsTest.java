package io.olc.llm.answer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.data.Percentage.withPercentage;

import io.olc.llm.Api;
import io.olc.llm.Replay;
import io.olc.llm.request.InputEstimator;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Usage;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RecordingsTest {
    @ParameterizedTest
    @CsvFileSource(resources = "/wire/true-counts.csv", numLinesToSkip = 1)
    void chargesTheTrueCountsAndChangesNoByte(String name, Api api, long input, long cached, long output) {
        String contentType = contentType(name);
        String body = Replay.recording(name + (contentType.contains("json") ? ".response.json" : ".response.sse"));
        Usage usage = new Usage(input, cached, output, false);

        for (String sent : List.of(body, body.replace("\n", "\r\n"))) {
            assertThat(Replay.atEverySplit(request(api, name), true, contentType, sent))
                    .isEqualTo(new Replay.Result(sent, usage, true, true, false));
        }
    }

    @ParameterizedTest
    @CsvFileSource(resources = "/wire/true-counts.csv", numLinesToSkip = 1)
    void estimatesInputWithinAQuarter(String name, Api api, long input) {
        assertThat(new InputEstimator().estimate("tiny", request(api, name))).isBetween(input * 3 / 4, input * 5 / 4);
    }

    @ParameterizedTest
    @ValueSource(strings = {"chat-stream-usage", "chat-n2-stream-usage", "chat-stream-multibyte-stop"})
    void removesUsageThatOnlyTheGatewayAskedFor(String name) {
        String asked = Replay.recording(name + ".request.json");
        LlmRequest unasked = Replay.request(Api.CHAT, asked.replace("include_usage", "other"));
        String body = Replay.recording(name + ".response.sse");

        Replay.Result result = Replay.atEverySplit(unasked, true, Replay.SSE, body);

        assertThat(result.body())
                .isEqualTo(body.replaceAll("data: \\{\"choices\":\\[].*\n\n", ""))
                .doesNotContain("usage");
        assertThat(result.usage())
                .isEqualTo(new Replay(unasked, false, Replay.SSE).send(body).usage());
    }

    @ParameterizedTest
    @ValueSource(strings = {"error-over-context", "error-over-context-stream", "error-malformed-json"})
    void anErrorBodyIsAFailureWithNoOutput(String name) {
        String body = Replay.recording(name + ".response.json");

        Replay.Result result = Replay.atEverySplit(request(Api.CHAT, "chat-stream"), true, contentType(name), body);

        assertThat(result.body()).isEqualTo(body);
        assertThat(result.failed()).isTrue();
        assertThat(result.sawOutput()).isFalse();
    }

    private static LlmRequest request(Api api, String name) {
        return api.read(Replay.recording(name + ".request.json").getBytes(UTF_8), List.of());
    }

    private static String contentType(String name) {
        return Replay.recording(name + ".response.headers").replaceAll("(?s).*Content-Type: ([^\r]*).*", "$1");
    }

    @ParameterizedTest
    @CsvSource({"7, 20000", "天, 20000", "\\u5929, 14000"})
    void digitsAndOtherScriptsAreLearntApartFromEnglish(String character, long tokens) {
        InputEstimator learning = new InputEstimator();
        LlmRequest odd = Replay.request(Api.COMPLETIONS, "{'prompt':'" + character.repeat(20_000) + "'}");
        for (int i = 0; i < 3; i++) {
            learning.learn("m", odd, tokens);
        }

        assertThat(learning.estimate("m", odd)).isCloseTo(tokens, withPercentage(3));
        assertThat(learning.estimate("m", Replay.request(Api.COMPLETIONS, "{'prompt':'" + "word".repeat(100) + "'}")))
                .isEqualTo(100);
    }
}
