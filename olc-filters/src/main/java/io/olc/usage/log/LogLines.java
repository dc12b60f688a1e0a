package io.olc.usage.log;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.olc.usage.UsageRecord;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/** Finds the records among the lines of logs, and counts the rest. For one thread. */
public final class LogLines {
    private static final int MAX_LINE_BYTES = 1 << 20;

    public interface Listener {
        /** @param start where in the line the record begins */
        void onRecord(UsageRecord record, byte[] line, int start);
    }

    private final RecordReader reader;
    private final Listener listener;
    private long records;
    private long damaged;
    private long otherLines;

    public LogLines(RecordReader reader, Listener listener) {
        this.reader = reader;
        this.listener = listener;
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
        byte[] bytes = line.getBytes(ISO_8859_1);
        UsageRecord record = start < 0 ? null : reader.read(bytes, start, bytes.length);
        if (record != null) {
            records++;
            listener.onRecord(record, bytes, start);
        } else if (line.contains("{\"time\":\"")
                && (line.contains("\"request_id\"") || !line.strip().endsWith("}"))) {
            damaged++;
        } else if (!line.isBlank()) {
            otherLines++;
        }
    }

    /** With any repeats. */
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
