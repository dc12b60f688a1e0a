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

    public boolean has(AnswerField fact) {
        return (found & 1 << fact.slot) != 0;
    }

    public long number(AnswerField fact) {
        return has(fact) ? values[fact.slot] : UNKNOWN;
    }

    /** A size or a count; or a number that is left out when it is zero. */
    long orZero(AnswerField fact) {
        return has(fact) ? values[fact.slot] : 0;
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

    public void foundObject(AnswerField fact) {
        if (fact == AnswerField.CHOICE && orZero(fact) == 1) {
            firstChoiceBytes = textBytes();
        }
        if (fact.kind == AnswerField.Kind.COUNT) {
            add(fact, 1);
        }
    }

    /** {@code word} holds the string's first bytes, unless only its size is wanted. */
    public void foundString(AnswerField fact, byte[] word, long size) {
        int kept = (int) Math.min(size, MAX_WORD_BYTES);
        if (fact.kind == AnswerField.Kind.SIZE) {
            add(fact, size);
        } else if (fact.kind == AnswerField.Kind.WORD) {
            System.arraycopy(word, 0, type, 0, kept);
            set(fact, kept);
        } else if (fact.kind == AnswerField.Kind.NUMBER) {
            set(fact, UNKNOWN);
        } else if (size > 0) {
            add(fact, 1);
            choicesAtCap += fact == AnswerField.FINISH && Bytes.spell(word, kept, "length") ? 1 : 0;
        }
    }

    /** A number, true, false or null. */
    public void foundLiteral(AnswerField fact, byte[] word, long size) {
        if (fact.kind == AnswerField.Kind.NUMBER && word[0] != 'n') {
            set(fact, size > MAX_WORD_BYTES ? UNKNOWN : believableCount(word, (int) size));
        } else if (fact.kind == AnswerField.Kind.COUNT && word[0] == 't') {
            add(fact, 1);
        }
    }

    private static long believableCount(byte[] digits, int length) {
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
                return UNKNOWN;
            }
        }
        return count;
    }

    private void add(AnswerField fact, long amount) {
        set(fact, orZero(fact) + amount);
    }

    private void set(AnswerField fact, long value) {
        values[fact.slot] = value;
        found |= 1 << fact.slot;
    }
}
