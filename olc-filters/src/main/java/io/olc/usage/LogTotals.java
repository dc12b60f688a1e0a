package io.olc.usage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.time.ZoneId;
import java.util.List;

/** Adds up a usage log as the gateway added up its calls. For one thread. */
public final class LogTotals {
    private static final int MAX_LINE_BYTES = 1 << 20;

    private final RecordReader reader = new RecordReader();
    private final TotalsTable table;
    private final SeenCalls seen =
            new SeenCalls(Math.min(1 << 28, Runtime.getRuntime().maxMemory() / SeenCalls.HEAP_BYTES_EACH));
    private long records;
    private long repeats;
    private long damaged;
    private long otherLines;

    public LogTotals(ZoneId zone) {
        table = new TotalsTable(() -> zone, Integer.MAX_VALUE);
    }

    /** Reads to the end. Compressed input that ends too soon counts as one damaged record. */
    public void add(InputStream log) throws IOException {
        // In this charset a character is a byte, so that the reader decodes only the fields that it needs.
        var line = new StringBuilder();
        byte[] buffer = new byte[1 << 16];
        try {
            for (int length; (length = log.read(buffer)) >= 0; ) {
                String chunk = new String(buffer, 0, length, ISO_8859_1);
                int start = 0;
                for (int end; (end = chunk.indexOf('\n', start)) >= 0; start = end + 1) {
                    addLine(
                            line.isEmpty()
                                    ? chunk.substring(start, end)
                                    : append(line, chunk, start, end).toString());
                    line.setLength(0);
                }
                append(line, chunk, start, length);
            }
            addLine(line.toString());
        } catch (EOFException torn) {
            damaged++;
        }
    }

    private static StringBuilder append(StringBuilder line, String chunk, int from, int to) {
        return line.append(chunk, from, Math.min(to, from + MAX_LINE_BYTES - line.length()));
    }

    private void addLine(String line) {
        // Before the brace there may be a byte order mark, or a container runtime's prefix.
        int start = line.indexOf('{');
        UsageRecord record = start < 0 ? null : reader.read(line.getBytes(ISO_8859_1), start, line.length());
        if (record != null) {
            addRecord(record);
        } else if (line.contains("{\"time\":\"")
                && (line.contains("\"request_id\"") || !line.strip().endsWith("}"))) {
            damaged++;
        } else if (!line.isBlank()) {
            otherLines++;
        }
    }

    private void addRecord(UsageRecord record) {
        if (seen.add(record.requestId())) {
            table.add(record);
            records++;
        } else {
            repeats++;
        }
    }

    public List<Total> totals() {
        return table.days().stream().flatMap(day -> table.on(day).stream()).toList();
    }

    public long records() {
        return records;
    }

    /** Records of calls that were already counted, as where logs overlap. */
    public long repeats() {
        return repeats;
    }

    /** Records past the number whose repeats the heap lets it find. */
    public long unchecked() {
        return seen.forgotten();
    }

    /** Lines that begin as a record does, and cannot be read. */
    public long damaged() {
        return damaged;
    }

    public long otherLines() {
        return otherLines;
    }
}
