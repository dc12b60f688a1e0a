package io.olc.llm.dialect;

import io.olc.llm.Bytes;
import io.olc.llm.answer.Meter;

/** What one event or document said at the watched places. Reused from event to event. */
public final class FieldValues {
    /** A number that is missing or not believable. */
    public static final long UNKNOWN = -1;

    /** The longest key, keyword or number that is read. */
    public static final int MAX_WORD_BYTES = 48;

    private static final int SLOTS = AnswerField.values().length;

    private final long[] values = new long[SLOTS];
    private final byte[] type = new byte[MAX_WORD_BYTES];
    private int found;
    private long firstChoiceBytes;
    private long choicesAtCap;

    public void clear() {
        found = 0;
        firstChoiceBytes = 0;
        choicesAtCap = 0;
    }

    public boolean has(AnswerField field) {
        return (found & 1 << field.slot) != 0;
    }

    public long number(AnswerField field) {
        return has(field) ? values[field.slot] : UNKNOWN;
    }

    /** A size or a count; or a number that is left out when it is zero. */
    long orZero(AnswerField field) {
        return has(field) ? values[field.slot] : 0;
    }

    long textBytes() {
        return orZero(AnswerField.TEXT)
                + Math.max(orZero(AnswerField.REASONING), orZero(AnswerField.REASONING_CONTENT));
    }

    /** The text of the first of several choices. */
    long firstChoiceBytes() {
        return firstChoiceBytes;
    }

    /** How many choices have the finish reason {@code length}. */
    long choicesAtCap() {
        return choicesAtCap;
    }

    boolean typeIs(String name) {
        return Bytes.spell(type, (int) orZero(AnswerField.TYPE), name);
    }

    boolean typeStartsWith(String prefix) {
        return Bytes.startWith(type, (int) orZero(AnswerField.TYPE), prefix);
    }

    public void foundObject(AnswerField field) {
        if (field == AnswerField.CHOICE && orZero(field) == 1) {
            firstChoiceBytes = textBytes();
        }
        if (field.kind == AnswerField.Kind.COUNT) {
            add(field, 1);
        }
    }

    /** {@code word} holds the string's first bytes, unless only its size is wanted. */
    public void foundString(AnswerField field, byte[] word, long size) {
        int kept = (int) Math.min(size, MAX_WORD_BYTES);
        if (field.kind == AnswerField.Kind.SIZE) {
            add(field, size);
        } else if (field.kind == AnswerField.Kind.WORD) {
            System.arraycopy(word, 0, type, 0, kept);
            set(field, kept);
        } else if (field.kind == AnswerField.Kind.NUMBER) {
            set(field, field == AnswerField.SECONDS && size > 0 ? believableCount(word, kept, true) : UNKNOWN);
        } else if (size > 0) {
            add(field, 1);
            choicesAtCap += field == AnswerField.FINISH && Bytes.spell(word, kept, "length") ? 1 : 0;
        }
    }

    /** A number, true, false or null. */
    public void foundLiteral(AnswerField field, byte[] word, long size) {
        if (field.kind == AnswerField.Kind.NUMBER && word[0] != 'n') {
            set(
                    field,
                    size > MAX_WORD_BYTES ? UNKNOWN : believableCount(word, (int) size, field == AnswerField.SECONDS));
        } else if (field.kind == AnswerField.Kind.COUNT && word[0] == 't') {
            add(field, 1);
        }
    }

    private static long believableCount(byte[] digits, int length, boolean roundsUp) {
        long count = 0;
        int at = 0;
        for (; at < length && digits[at] != '.'; at++) {
            count = count * 10 + (digits[at] - '0');
            if (digits[at] < '0' || digits[at] > '9' || count > Meter.MAX_REPORTED_TOKENS) {
                return UNKNOWN;
            }
        }
        for (at++; at < length; at++) {
            if (digits[at] != '0') {
                return roundsUp ? count + 1 : UNKNOWN;
            }
        }
        return count;
    }

    private void add(AnswerField field, long amount) {
        set(field, orZero(field) + amount);
    }

    private void set(AnswerField field, long value) {
        values[field.slot] = value;
        found |= 1 << field.slot;
    }
}
