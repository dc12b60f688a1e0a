package io.olc.session.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.llm.Api;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PackedTest {
    @Test
    void aConversationSurvivesAnyRunOfTurnsEvictionsAndMerges() {
        var random = new Random(1);
        List<Transcript.Entry> expected = new ArrayList<>();
        PackedTranscript packed = PackedTranscript.NONE;
        for (int id = 0; id < 400; id++) {
            List<Transcript.Entry> turns = new ArrayList<>(packed.unpack().turns());
            int length = random.nextInt(random.nextInt(10) == 0 ? 3 * PackedTranscript.BLOCK_BYTES : 4000);
            var turn = new Transcript.Entry(id, id, random.nextBoolean(), (id + "x".repeat(length)).getBytes(UTF_8));
            int at = random.nextInt(4) == 0 ? random.nextInt(turns.size() + 1) : turns.size();
            int evicted = turns.size() > 30 ? random.nextInt(6) : 0;
            for (List<Transcript.Entry> each : List.of(turns, expected)) {
                each.add(at, turn);
                each.subList(0, evicted).clear();
            }

            packed = PackedTranscript.of(transcript(turns));

            assertThat(described(packed.unpack().turns())).isEqualTo(described(expected));
        }
    }

    @Test
    void evictionLeavesNoPileOfSmallBlocks() {
        PackedTranscript packed = PackedTranscript.NONE;
        for (int id = 0; id < 300; id++) {
            List<Transcript.Entry> turns = new ArrayList<>(packed.unpack().turns());
            turns.add(new Transcript.Entry(id, id, false, new byte[1024]));
            packed = PackedTranscript.of(transcript(turns).evicted(4 * PackedTranscript.BLOCK_BYTES, true));
        }

        List<Transcript.Entry> turns = packed.unpack().turns();
        assertThat(turns).hasSize(64);
        assertThat(turns.stream().map(Transcript.Entry::block).distinct()).hasSize(5);
    }

    private static Transcript transcript(List<Transcript.Entry> turns) {
        return new Transcript(Api.CHAT, 0, 1000, new byte[0], turns);
    }

    private static List<String> described(List<Transcript.Entry> turns) {
        return turns.stream()
                .map(turn -> turn.id() + " " + turn.at() + " " + turn.continues() + new String(turn.messages(), UTF_8))
                .toList();
    }
}
