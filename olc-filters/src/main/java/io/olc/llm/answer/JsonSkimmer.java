package io.olc.llm.answer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.llm.Bytes;
import io.olc.llm.dialect.AnswerField;
import io.olc.llm.dialect.FieldPath;
import io.olc.llm.dialect.FieldValues;
import io.olc.llm.request.LlmRequest;
import org.jspecify.annotations.Nullable;

/**
 * Picks {@link FieldValues} out of one JSON value that arrives in pieces. It follows only quotes and brackets, passes over all
 * that is not watched eight bytes at a time, and keeps nothing. Jackson's non-blocking parser would buffer and decode
 * every string and number. It does not validate: the client gets the backend's bytes either way.
 */
final class JsonSkimmer {
    /** Watched paths have up to five keys, each of which may hold an array, as may the root. */
    private static final int MAX_DEPTH = 12;

    private final FieldPath root;
    private final FieldValues values = new FieldValues();
    private final FieldPath[] containers = new FieldPath[MAX_DEPTH];
    private final AnswerEdits edits;
    private final byte[] word;

    /** Where in the body the first byte of the array that is being fed lies. */
    private long origin;

    /** Where the brace or comma before the root's current member is. */
    private long memberStart;

    private boolean inFirstMember;
    private boolean inUsage;
    private long usageFrom = -1;
    private long usageTo;

    /** The watched containers that are open, and a bit for each that is an array, the innermost lowest. */
    private int depth;

    private int arrayBits;

    /** The unwatched containers that are open inside them. */
    private long skippedDepth;

    /** Where the next value is; null if that is not watched. */
    private @Nullable FieldPath path;

    private boolean atKey;
    private boolean inString;
    private boolean inLiteral;
    private boolean escaped;
    private boolean keepsWord;
    private long wordSize;
    private boolean stopped;
    private boolean closed;

    JsonSkimmer(FieldPath root, AnswerEdits edits) {
        this.edits = edits;
        this.word = new byte[edits.marksIds() ? LlmRequest.MAX_MODEL_BYTES : FieldValues.MAX_WORD_BYTES];
        this.root = root;
        this.path = root;
    }

    FieldValues values() {
        return values;
    }

    boolean opened() {
        return depth > 0 || closed;
    }

    boolean closed() {
        return closed;
    }

    /** Where in the body the root's {@code usage} member begins, with one of its commas; negative if there is none. */
    long usageFrom() {
        return usageFrom;
    }

    long usageTo() {
        return usageTo;
    }

    /** Says where in the body the first byte of the next array lies. */
    void locate(long position) {
        origin = position;
    }

    /** Gets ready for another value. */
    void reset() {
        usageFrom = -1;
        inUsage = false;
        values.clear();
        path = root;
        depth = 0;
        arrayBits = 0;
        skippedDepth = 0;
        atKey = false;
        inString = false;
        inLiteral = false;
        escaped = false;
        stopped = false;
        closed = false;
    }

    void feed(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to && !stopped) {
            if (inString) {
                at = string(bytes, at, to);
            } else if (skippedDepth > 0) {
                at = skip(bytes, at, to);
            } else if (inLiteral) {
                at = literal(bytes, at, to);
            } else {
                at = punctuation(bytes, at, to);
            }
        }
    }

    private int punctuation(byte[] bytes, int from, int to) {
        for (int at = from; at < to; at++) {
            byte next = bytes[at];
            if (next == ':' || isSpace(next)) {
                continue;
            }
            if (next == ',') {
                endMember(at, true);
                atKey = !inArray();
            } else if (next == '{' || next == '[') {
                if (depth == 0) {
                    memberStart = origin + at;
                    inFirstMember = true;
                }
                open(next == '[');
                return at + 1;
            } else if (depth == 0) {
                stopped = true;
                return to;
            } else if (next == '}' || next == ']') {
                endMember(at, false);
                close();
                return at + 1;
            } else {
                AnswerField field = field();
                keepsWord = atKey || (field != null && field.kind != AnswerField.Kind.SIZE);
                wordSize = 0;
                inString = next == '"';
                inLiteral = !inString;
                return inString ? at + 1 : at;
            }
        }
        return to;
    }

    private void endMember(int at, boolean atComma) {
        if (depth != 1) {
            return;
        }
        if (inUsage) {
            usageFrom = inFirstMember ? memberStart + 1 : memberStart;
            usageTo = origin + at + (inFirstMember && atComma ? 1 : 0);
        }
        memberStart = origin + at;
        inFirstMember = false;
        inUsage = false;
    }

    private void open(boolean array) {
        FieldPath opened = path;
        AnswerField field = field();
        if (field != null && !array) {
            values.foundObject(field);
        }
        if (opened == null || (array ? inArray() : !opened.hasChildren()) || depth == MAX_DEPTH) {
            skippedDepth = 1;
            return;
        }
        containers[depth++] = opened;
        arrayBits = arrayBits << 1 | (array ? 1 : 0);
        atKey = !array;
    }

    private void close() {
        depth--;
        arrayBits >>>= 1;
        atKey = false;
        closed = depth == 0;
        stopped = closed;
        path = inArray() ? containers[depth - 1] : null;
    }

    private int skip(byte[] bytes, int from, int to) {
        // Two blocks, and then the faster search again: an exponent's letter stops that too.
        int start = Bytes.skipNumbers(bytes, from, to);
        int end = Math.min(to, start + 64);
        int at = Bytes.findQuoteOrBracket(bytes, start, end);
        if (at == end) {
            return end;
        }
        if (bytes[at] == '"') {
            inString = true;
            keepsWord = false;
        } else {
            skippedDepth += bytes[at] == '{' || bytes[at] == '[' ? 1 : -1;
        }
        return at + 1;
    }

    private int string(byte[] bytes, int from, int to) {
        if (escaped) {
            escaped = false;
            // With its four digits, a Unicode escape then counts as the three bytes that most such characters have.
            wordSize += bytes[from] == 'u' && !keepsWord ? -1 : 1;
            return from + 1;
        }
        int stop = Bytes.findQuoteOrBackslash(bytes, from, to);
        collect(bytes, from, stop);
        if (stop == to) {
            return to;
        }
        if (bytes[stop] == '\\') {
            escaped = true;
            // No watched key or keyword has an escape, so this makes sure that none matches.
            word[0] = '\\';
        } else {
            inString = false;
            if (skippedDepth == 0) {
                endString(stop);
            }
        }
        return stop + 1;
    }

    private void endString(int closingQuote) {
        if (atKey) {
            atKey = false;
            path = containers[depth - 1].child(word, (int) Math.min(wordSize, word.length));
            inUsage |= depth == 1 && field() == AnswerField.USAGE;
            return;
        }
        AnswerField field = field();
        if (field == AnswerField.RESPONSE_ID) {
            if (wordSize <= word.length) {
                edits.foundId(new String(word, 0, (int) wordSize, UTF_8), origin + closingQuote);
            }
        } else if (field != null) {
            values.foundString(field, word, wordSize);
        }
    }

    private int literal(byte[] bytes, int from, int to) {
        int stop = from;
        while (stop < to && bytes[stop] != ',' && (bytes[stop] | 0x20) != '}' && !isSpace(bytes[stop])) {
            stop++;
        }
        collect(bytes, from, stop);
        if (stop < to) {
            inLiteral = false;
            AnswerField field = field();
            if (field != null) {
                values.foundLiteral(field, word, wordSize);
            }
        }
        return stop;
    }

    private void collect(byte[] bytes, int from, int to) {
        if (keepsWord && wordSize < word.length) {
            System.arraycopy(bytes, from, word, (int) wordSize, Math.min(to - from, word.length - (int) wordSize));
        }
        wordSize += to - from;
    }

    private @Nullable AnswerField field() {
        return path == null ? null : path.field();
    }

    private boolean inArray() {
        return (arrayBits & 1) != 0;
    }

    private static boolean isSpace(byte next) {
        return next >= 0 && next <= ' ';
    }
}
