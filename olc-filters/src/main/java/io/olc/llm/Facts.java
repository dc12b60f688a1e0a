package io.olc.llm;

/** What one event or document said at the watched places. Reused from event to event. */
final class Facts {
    /** A number that is missing or not believable. */
    static final long UNKNOWN = -1;

    /** The longest key, keyword or number that is read. */
    static final int MAX_WORD_BYTES = 48;

    private static final int SLOTS = Fact.values().length;

    private final long[] values = new long[SLOTS];
    private final byte[] type = new byte[MAX_WORD_BYTES];
    private int found;
    private long firstChoiceBytes;
    private long choicesAtCap;

    void clear() {
        found = 0;
        firstChoiceBytes = 0;
        choicesAtCap = 0;
    }

    boolean has(Fact fact) {
        return (found & 1 << fact.slot) != 0;
    }

    long number(Fact fact) {
        return has(fact) ? values[fact.slot] : UNKNOWN;
    }

    /** A size or a count; or a number that is left out when it is zero. */
    long orZero(Fact fact) {
        return has(fact) ? values[fact.slot] : 0;
    }

    long textBytes() {
        return orZero(Fact.TEXT) + Math.max(orZero(Fact.REASONING), orZero(Fact.REASONING_CONTENT));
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
        return Bytes.spell(type, (int) orZero(Fact.TYPE), name);
    }

    boolean typeStartsWith(String prefix) {
        return Bytes.startWith(type, (int) orZero(Fact.TYPE), prefix);
    }

    void foundObject(Fact fact) {
        if (fact == Fact.CHOICE && orZero(fact) == 1) {
            firstChoiceBytes = textBytes();
        }
        if (fact.kind == Fact.Kind.COUNT) {
            add(fact, 1);
        }
    }

    /** {@code word} holds the string's first bytes, unless only its size is wanted. */
    void foundString(Fact fact, byte[] word, long size) {
        int kept = (int) Math.min(size, MAX_WORD_BYTES);
        if (fact.kind == Fact.Kind.SIZE) {
            add(fact, size);
        } else if (fact.kind == Fact.Kind.WORD) {
            System.arraycopy(word, 0, type, 0, kept);
            set(fact, kept);
        } else if (fact.kind == Fact.Kind.NUMBER) {
            set(fact, UNKNOWN);
        } else if (size > 0) {
            add(fact, 1);
            choicesAtCap += fact == Fact.FINISH && Bytes.spell(word, kept, "length") ? 1 : 0;
        }
    }

    /** A number, true, false or null. */
    void foundLiteral(Fact fact, byte[] word, long size) {
        if (fact.kind == Fact.Kind.NUMBER && word[0] != 'n') {
            set(fact, size > MAX_WORD_BYTES ? UNKNOWN : believableCount(word, (int) size));
        } else if (fact.kind == Fact.Kind.COUNT && word[0] == 't') {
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

    private void add(Fact fact, long amount) {
        set(fact, orZero(fact) + amount);
    }

    private void set(Fact fact, long value) {
        values[fact.slot] = value;
        found |= 1 << fact.slot;
    }
}
