package io.olc.usage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.olc.usage.log.RecordReader;
import java.io.ByteArrayOutputStream;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A line of the usage log is passed over, or read as Jackson and {@link Instant} read it; and it can be written again. */
public final class RecordFuzzer {
    private RecordFuzzer() {}

    public static void fuzzerTestOneInput(byte[] log) {
        var reader = new RecordReader();
        for (int from = 0, to = 0; to <= log.length; to++) {
            if (to == log.length || log[to] == '\n') {
                UsageRecord record = reader.read(log, from, to);
                if (record != null) {
                    compare(JsonMapper.shared().readTree(Arrays.copyOfRange(log, from, to)), record);
                    writeAndRead(record);
                }
                UsageRecord whole = RecordReader.whole().read(log, from, to);
                if (whole != null && whole.startMillis() >= 0) {
                    // The first writing drops what no gateway writes.
                    UsageRecord written = rewritten(whole);
                    assertEquals(whole.decision(), written.decision());
                    assertEquals(written, rewritten(written));
                }
                from = to + 1;
            }
        }
    }

    private static void compare(JsonNode line, UsageRecord record) {
        assertEquals(Instant.parse(line.path("time").stringValue()).toEpochMilli(), record.startMillis());
        assertEquals(line.path("tenant").stringValue(record.tenant()), record.tenant());
        assertEquals(line.path("model").stringValue(record.model()), record.model());
        assertEquals(line.path("input_tokens").longValue(), record.usage().inputTokens());
        assertEquals(line.path("cached_tokens").longValue(), record.usage().cachedTokens());
        assertEquals(line.path("output_tokens").longValue(), record.usage().outputTokens());
    }

    private static UsageRecord rewritten(UsageRecord record) {
        var out = new ByteArrayOutputStream();
        new RecordJson().write(List.of(record), out);
        return RecordReader.whole().read(out.toByteArray(), 0, out.size());
    }

    private static void writeAndRead(UsageRecord record) {
        // No clock that writes a record stands before 1970.
        if (record.startMillis() >= 0 && (record.model() != null || record.modelKnown())) {
            var out = new ByteArrayOutputStream();
            new RecordJson().write(List.of(record), out);
            assertEquals(1, out.toString(UTF_8).lines().count());
            assertEquals(record, new RecordReader().read(out.toByteArray(), 0, out.size()));
        }
    }
}
