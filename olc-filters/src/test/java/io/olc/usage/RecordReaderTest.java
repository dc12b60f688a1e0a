package io.olc.usage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.usage.log.RecordReader;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class RecordReaderTest {
    private static final String LINE = """
            {"time":"2030-01-31T23:59:59.999Z","request_id":"a","tenant":"é","outcome":"completed","input_tokens":7,\
            "cached_tokens":0,"output_tokens":2,"tags":{"tenant":"other","input_tokens":"9"}}""";

    private final RecordReader reader = new RecordReader();

    private UsageRecord read(String line) {
        byte[] bytes = line.getBytes(UTF_8);
        return reader.read(bytes, 0, bytes.length);
    }

    @Test
    void aTagIsNotTakenForAField() {
        UsageRecord record = read(LINE);

        assertThat(record.tenant()).isEqualTo("é");
        assertThat(record.usage().inputTokens()).isEqualTo(7);
    }

    @Test
    void timesAreReadInAnyOrderAndSpelling() {
        for (String time : List.of(
                "2030-01-31T23:59:59.999Z",
                "2030-01-31T23:59:00.008Z",
                "2030-02-01T00:00:00.000Z",
                "2030-01-31T23:59:01.000Z",
                "2030-01-31T23:59:01Z",
                "2030-01-31T23:59:01.5+01:00")) {
            assertThat(read(LINE.replace("2030-01-31T23:59:59.999Z", time)).startMillis())
                    .isEqualTo(Instant.parse(time).toEpochMilli());
        }
    }

    @Test
    void aDamagedLineIsNoRecord() {
        assertThat(List.of(
                        LINE + LINE,
                        LINE.substring(0, 60) + LINE,
                        LINE.substring(0, LINE.length() - 1),
                        LINE.replace(":7", ":-7"),
                        LINE.replace(":7", ":null"),
                        LINE.replace("01-31", "02-31"),
                        LINE.replace(".999", ".9x9"),
                        LINE.replace("completed", "done")))
                .allSatisfy(line -> assertThat(read(line)).isNull());
    }
}
