package io.olc.session.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.llm.Api;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class TranscriptTest {
    /** The second and third turns give the results of the first's tool calls. Each has ten bytes. */
    private static Transcript at(long now) {
        return new Transcript(
                Api.CHAT, now, 100, new byte[5], List.of(turn(1, false), turn(2, true), turn(3, true), turn(4, false)));
    }

    private static Transcript.Entry turn(int id, boolean continues) {
        return new Transcript.Entry(id, id * 10L, continues, new byte[10]);
    }

    private static List<Integer> ids(Transcript transcript) {
        return transcript.turns().stream().map(Transcript.Entry::id).toList();
    }

    @Test
    void linkedTurnsGoTogetherWhenTheLastIsDue() {
        assertThat(ids(at(130).evicted(45, false))).containsExactly(1, 2, 3, 4);
        assertThat(ids(at(131).evicted(45, false))).containsExactly(4);
        assertThat(ids(at(130).evicted(44, false))).containsExactly(4);
        assertThat(ids(at(141).evicted(45, true))).containsExactly(4);
        assertThat(at(141).evicted(45, false).bytes()).isEqualTo(5);
    }

    @Test
    void aCopyDoesNotBringBackWhatWasDeleted() {
        assertThat(ids(Transcript.empty(35).merged(at(50), 0))).containsExactly(4);
    }

    @Test
    void proseIsAtLeastFortyPercentSmallerThanItsJson() throws IOException {
        String[] messages = Stream.of(
                        Files.readString(Path.of("../docs/redis.md"), UTF_8).split("\n\n"))
                .filter(paragraph -> !paragraph.startsWith("|") && !paragraph.startsWith("#"))
                .map(paragraph -> JsonMapper.shared().writeValueAsString(Map.of("role", "user", "content", paragraph)))
                .toArray(String[]::new);
        PackedTranscript packed = HistoryStoreContract.turns(0, messages);
        assertThat(HistoryStoreContract.texts(packed)).containsExactly(messages);
        assertThat((double) packed.bytes.length / (double) packed.unpack().bytes())
                .isLessThan(0.6);
    }
}
