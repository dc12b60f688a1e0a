package io.olc.llm.request;

import static io.olc.llm.Bytes.HIGH_BITS;
import static io.olc.llm.Bytes.ONES;

import io.olc.llm.Bytes;

/**
 * A stretch of a JSON list such as {@code ,12,0, 345}: short unsigned integers, each after a comma and at most one space.
 *
 * @param end where the comma after the last one is; with none, where the search began
 */
record IntegerRun(int count, int end) {
    /** Looks from just past a digit. Each mask has the high bit of those bytes of a word that are of its kind. */
    static IntegerRun at(byte[] bytes, int from, int to) {
        long digitsBefore = HIGH_BITS;
        long commasBefore = 0;
        long leadingZerosBefore = 0;
        int commaCount = 0;
        int at = from;
        for (; at <= to - Long.BYTES; at += Long.BYTES) {
            long word = Bytes.word(bytes, at);
            long digits = below(word ^ ('0' * ONES), 10);
            long commas = below(word ^ (',' * ONES), 1);
            long afterDigit = following(digits, digitsBefore);
            long leadingZeros = below(word ^ ('0' * ONES), 1) & ~afterDigit;
            long allowed = (digits & ~following(leadingZeros, leadingZerosBefore))
                    | (commas & afterDigit)
                    | (below(word ^ (' ' * ONES), 1) & following(commas, commasBefore));
            // A word with no comma may be part of a number that is too long.
            if ((allowed & ~word) != HIGH_BITS || commas == 0) {
                break;
            }
            commaCount += Long.bitCount(commas);
            digitsBefore = digits;
            commasBefore = commas;
            leadingZerosBefore = leadingZeros;
        }
        if (commaCount == 0) {
            return new IntegerRun(0, from);
        }
        do {
            at--;
        } while (bytes[at] != ',');
        return new IntegerRun(commaCount - 1, at);
    }

    /** Right only if every byte is ASCII. */
    private static long below(long word, int bound) {
        return ~(word + (0x80 - bound) * ONES) & HIGH_BITS;
    }

    private static long following(long mask, long maskOfWordBefore) {
        return mask << 8 | maskOfWordBefore >>> 56;
    }
}
