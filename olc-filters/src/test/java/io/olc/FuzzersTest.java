package io.olc;

import static org.assertj.core.api.Assertions.assertThatCode;

import io.olc.adaptive.MetricsFuzzer;
import io.olc.config.ConfigFuzzer;
import io.olc.config.source.KeysFuzzer;
import io.olc.decision.PathFuzzer;
import io.olc.llm.answer.AnswerFuzzer;
import io.olc.llm.answer.DocumentFuzzer;
import io.olc.llm.answer.StreamFuzzer;
import io.olc.llm.request.ConversationFuzzer;
import io.olc.llm.request.FormFuzzer;
import io.olc.llm.request.RequestFuzzer;
import io.olc.usage.RecordFuzzer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Gives each target of {@code bin/fuzz} its seeds and past findings, as they are and damaged, without Jazzer. */
class FuzzersTest {
    private static final Path INPUTS = Path.of("src/test/resources/fuzz");
    private static final int DAMAGED_COPIES = 40;
    private static final Map<String, Consumer<byte[]>> TARGETS = Map.ofEntries(
            Map.entry("Form", FormFuzzer::fuzzerTestOneInput),
            Map.entry("Request", RequestFuzzer::fuzzerTestOneInput),
            Map.entry("Stream", StreamFuzzer::fuzzerTestOneInput),
            Map.entry("Document", DocumentFuzzer::fuzzerTestOneInput),
            Map.entry("Conversation", ConversationFuzzer::fuzzerTestOneInput),
            Map.entry("Answer", AnswerFuzzer::fuzzerTestOneInput),
            Map.entry("Metrics", MetricsFuzzer::fuzzerTestOneInput),
            Map.entry("Path", PathFuzzer::fuzzerTestOneInput),
            Map.entry("Record", RecordFuzzer::fuzzerTestOneInput),
            Map.entry("Config", ConfigFuzzer::fuzzerTestOneInput),
            Map.entry("Keys", KeysFuzzer::fuzzerTestOneInput));

    static List<Path> inputs() throws IOException {
        try (Stream<Path> files = Files.walk(INPUTS)) {
            return files.filter(file ->
                            Files.isRegularFile(file) && !file.getParent().equals(INPUTS))
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("inputs")
    void holds(Path file) throws IOException {
        Consumer<byte[]> target = TARGETS.get(file.getParent().getFileName().toString());
        byte[] input = Files.readAllBytes(file);
        target.accept(input);

        var random = new Random(1);
        for (int copy = 0; copy < DAMAGED_COPIES; copy++) {
            byte[] damaged = damaged(input, random);
            assertThatCode(() -> target.accept(damaged))
                    .as(() -> new String(damaged, StandardCharsets.UTF_8))
                    .doesNotThrowAnyException();
        }
    }

    /** A few bytes give way to a few from elsewhere in the input. */
    private static byte[] damaged(byte[] input, Random random) {
        int at = random.nextInt(input.length + 1);
        int resume = Math.min(input.length, at + random.nextInt(4));
        int from = random.nextInt(input.length + 1);
        var out = new ByteArrayOutputStream();
        out.write(input, 0, at);
        out.write(input, from, Math.min(input.length - from, random.nextInt(12)));
        out.write(input, resume, input.length - resume);
        return out.toByteArray();
    }
}
