package io.olc.usage;

import io.olc.model.Usage;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/** Adds up a usage log as the gateway added up its calls. For one thread. */
public final class LogTotals {
    private static final int MAX_LINE_BYTES = 1 << 20;

    private record Line(
            @Nullable String time,
            @Nullable String tenant,
            @Nullable String model,
            @Nullable Boolean modelListed,
            int status,
            @Nullable String outcome,
            long inputTokens,
            long cachedTokens,
            long outputTokens,
            boolean estimated) {}

    private final ObjectReader reader = JsonMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .build()
            .readerFor(Line.class);
    private final TotalsTable table;
    private long records;
    private long damaged;
    private long otherLines;

    public LogTotals(ZoneId zone) {
        table = new TotalsTable(() -> zone, Integer.MAX_VALUE);
    }

    /** Reads to the end. Compressed input that ends too soon counts as one damaged record. */
    public void add(InputStream log) throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        byte[] buffer = new byte[1 << 16];
        try {
            for (int length; (length = log.read(buffer)) >= 0; ) {
                int start = 0;
                for (int i = 0; i < length; i++) {
                    if (buffer[i] == '\n') {
                        append(line, buffer, start, i);
                        addLine(line);
                        start = i + 1;
                    }
                }
                append(line, buffer, start, length);
            }
            addLine(line);
        } catch (EOFException torn) {
            damaged++;
        }
    }

    private static void append(ByteArrayOutputStream line, byte[] buffer, int from, int to) {
        line.write(buffer, from, Math.min(to - from, MAX_LINE_BYTES - line.size()));
    }

    private void addLine(ByteArrayOutputStream bytes) {
        String line = bytes.toString(StandardCharsets.UTF_8);
        bytes.reset();
        // Before the brace there may be a byte order mark, or a container runtime's prefix.
        int start = line.indexOf('{');
        if (start >= 0 && line.contains("\"outcome\"") && addRecord(line.substring(start))) {
            records++;
        } else if (line.contains("{\"time\":\"")
                && (line.contains("\"request_id\"") || !line.strip().endsWith("}"))) {
            damaged++;
        } else if (!line.isBlank()) {
            otherLines++;
        }
    }

    private boolean addRecord(String json) {
        try {
            Line line = reader.readValue(json);
            if (line.time == null
                    || line.outcome == null
                    || (line.inputTokens | line.cachedTokens | line.outputTokens) < 0) {
                return false;
            }
            table.add(new UsageRecord(
                    Instant.parse(line.time).toEpochMilli(),
                    "",
                    line.tenant,
                    null,
                    line.model,
                    !Boolean.FALSE.equals(line.modelListed),
                    "",
                    null,
                    null,
                    line.status,
                    Outcome.valueOf(line.outcome.toUpperCase(Locale.ROOT)),
                    new Usage(line.inputTokens, line.cachedTokens, line.outputTokens, line.estimated),
                    0,
                    0,
                    0,
                    null,
                    null,
                    Map.of()));
            return true;
        } catch (JacksonException | DateTimeException | IllegalArgumentException | ArithmeticException notARecord) {
            return false;
        }
    }

    public List<Total> totals() {
        return table.days().stream().flatMap(day -> table.on(day).stream()).toList();
    }

    public long records() {
        return records;
    }

    /** Lines that begin as a record does, and cannot be read. */
    public long damaged() {
        return damaged;
    }

    public long otherLines() {
        return otherLines;
    }
}
