package io.olc.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.usage.log.RecordReader;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SortedLogTest {
    private final List<PastCall> calls = new ArrayList<>();

    private static void add(SortedLog log, long start, long millis) {
        byte[] line = """
            prefix {"time":"%s","request_id":"%d","outcome":"completed","input_tokens":0,"cached_tokens":0,"output_tokens":0,"duration_ms":%d}""".formatted(Instant.ofEpochMilli(start), start, millis).getBytes(UTF_8);
        log.add(RecordReader.whole().read(line, 7, line.length), line, 7);
    }

    @Test
    void moreThanFitsInMemoryComesOutInOrderAndOnce() throws IOException {
        List<Long> starts = new ArrayList<>(
                LongStream.range(0, 4000).map(i -> i / 2).boxed().toList());
        Collections.shuffle(starts, new Random(1));
        try (var log = new SortedLog(50_000)) {
            starts.forEach(start -> add(log, start, 0));
            log.drainTo(calls::add);

            assertThat(calls.stream().map(call -> call.record().startMillis()).toList())
                    .isEqualTo(LongStream.range(0, 2000).boxed().toList());
            assertThat(log.repeats()).isEqualTo(2000);
        }
    }

    @Test
    void roundingEndsNoCallBeforeOneThatWasWrittenAheadOfIt() throws IOException {
        try (var log = new SortedLog(50_000)) {
            add(log, 100, 0);
            add(log, 10, 89);
            add(log, 20, 5);
            log.drainTo(calls::add);
        }

        assertThat(calls).extracting(PastCall::endMillis).containsExactly(100L, 25L, 100L);
    }
}
