package io.olc.llm.request;

import static io.olc.llm.request.BodyCursor.invalid;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.llm.Bytes;
import io.olc.model.RefusedException;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the parts of a multipart form that arrives in pieces, in constant memory. The backend gets the same bytes, so it
 * refuses every spelling that parsers are known to read differently.
 */
public final class FormScanner {
    private static final int MAX_PARTS = 1000;
    private static final int MAX_HEAD_BYTES = 4096;
    private static final int MAX_TEXT_BYTES = LlmRequest.MAX_TAG_BYTES;

    private static final Pattern BOUNDARY = Pattern.compile("[\\w'()+,./:=?-]{1,200}");
    private static final Pattern DISPOSITION = Pattern.compile(
            "content-disposition: *form-data; *name=(\"?)([\\w\\[\\].-]+)\\1"
                    + "(; *filename=(?:\"[^\"\\r\\n]*(?<!\\\\)\"|[^\\s\";]+))?(; *filename\\*=[^\\s\";]+)?",
            Pattern.CASE_INSENSITIVE);
    private static final Pattern OTHER_HEADER = Pattern.compile(
            "content-(?:type|length):[ -~]*|content-transfer-encoding: *(?:binary|8bit)", Pattern.CASE_INSENSITIVE);

    /**
     * Positions count from the body's first byte. Taking out {@code from} to {@code to} leaves a form without it.
     *
     * @param text null if it is a file, or long
     */
    public record Part(String name, @Nullable String text, long from, long valueFrom, long valueTo, long to) {}

    private enum State {
        FIRST_LINE,
        HEAD,
        VALUE,
        CLOSED
    }

    private final byte[] delimiter;
    private final Consumer<Part> parts;
    private final StringBuilder head = new StringBuilder();
    private final byte[] value = new byte[MAX_TEXT_BYTES];

    private State state = State.FIRST_LINE;
    private long position;
    private int matched = 1;
    private byte previous;
    private boolean afterReturn;
    private int count;
    private String name = "";
    private boolean file;
    private long from;
    private long valueFrom;

    public FormScanner(String boundary, Consumer<Part> parts) {
        if (!BOUNDARY.matcher(boundary).matches()) {
            throw notAForm();
        }
        this.delimiter = ("\n--" + boundary).getBytes(ISO_8859_1);
        this.parts = parts;
    }

    static RefusedException notAForm() {
        return invalid("The request body must be a well-formed multipart/form-data upload, as 'curl -F' sends.");
    }

    public void feed(byte[] bytes, int start, int end) {
        for (int at = start; at < end; ) {
            int plain = state == State.VALUE && matched == 0 ? Bytes.findNewline(bytes, at, end) - at : 0;
            int size = Math.max(1, plain);
            if (state == State.VALUE && position - valueFrom < value.length) {
                int kept = (int) (position - valueFrom);
                System.arraycopy(bytes, at, value, kept, Math.min(size, value.length - kept));
            }
            position += size;
            if (plain == 0) {
                take(bytes[at]);
            }
            at += size;
            previous = bytes[at - 1];
        }
    }

    boolean closed() {
        return state == State.CLOSED;
    }

    /** Fails unless the form has been closed. */
    public void finish() {
        require(closed());
    }

    private void take(byte next) {
        switch (state) {
            case FIRST_LINE -> {
                require(next == delimiter[matched++]);
                if (matched == delimiter.length) {
                    beginHead();
                }
            }
            case HEAD -> takeInHead(next);
            case VALUE -> takeInValue(next);
            case CLOSED -> require(next == '\r' || next == '\n');
        }
    }

    private void beginHead() {
        state = State.HEAD;
        head.setLength(0);
        from = position;
    }

    private void takeInHead(byte next) {
        int length = head.append((char) (next & 0xFF)).length();
        require(length <= MAX_HEAD_BYTES);
        if (length == 2 && "--".contentEquals(head)) {
            state = State.CLOSED;
        } else if (next == '\n' && length > 4 && head.indexOf("\r\n\r\n", length - 4) >= 0) {
            require(head.indexOf("\r\n") == 0 && length > 6 && ++count <= MAX_PARTS);
            readHeaders(head.substring(2, length - 4));
            state = State.VALUE;
            valueFrom = position;
            // Some parsers take a delimiter right after the blank line, so that is found, and then refused.
            matched = 1;
            afterReturn = false;
        }
    }

    private void readHeaders(String lines) {
        name = "";
        for (String line : lines.split("\r\n", -1)) {
            Matcher disposition = DISPOSITION.matcher(line);
            if (name.isEmpty() && disposition.matches()) {
                name = disposition.group(2);
                file = disposition.group(3) != null || disposition.group(4) != null;
            } else {
                require(OTHER_HEADER.matcher(line).matches());
            }
        }
        require(!name.isEmpty());
    }

    private void takeInValue(byte next) {
        if (next == '\n') {
            matched = 1;
            afterReturn = previous == '\r';
        } else if (next != delimiter[matched]) {
            matched = 0;
        } else if (++matched == delimiter.length) {
            require(afterReturn);
            long valueTo = position - delimiter.length - 1;
            long size = valueTo - valueFrom;
            String text = file || size > value.length ? null : new String(value, 0, (int) size, UTF_8);
            parts.accept(new Part(name, text, from, valueFrom, valueTo, position));
            beginHead();
        }
    }

    private static void require(boolean wellFormed) {
        if (!wellFormed) {
            throw notAForm();
        }
    }
}
