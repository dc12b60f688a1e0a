package io.olc.llm;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Searches that test eight bytes at a time. Each returns the index of the first match, or {@code to}. */
public final class Bytes {
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    public static final long ONES = 0x0101010101010101L;
    public static final long HIGH_BITS = 0x8080808080808080L;

    private Bytes() {}

    public static int findNewline(byte[] bytes, int from, int to) {
        int at = from;
        for (; at <= to - Long.BYTES; at += Long.BYTES) {
            long hits = matches(word(bytes, at), '\n');
            if (hits != 0) {
                return at + first(hits);
            }
        }
        while (at < to && bytes[at] != '\n') {
            at++;
        }
        return at;
    }

    public static int findQuoteOrBackslash(byte[] bytes, int from, int to) {
        int at = from;
        for (; at <= to - Long.BYTES; at += Long.BYTES) {
            long word = word(bytes, at);
            long hits = matches(word, '"') | matches(word, '\\');
            if (hits != 0) {
                return at + first(hits);
            }
        }
        while (at < to && bytes[at] != '"' && bytes[at] != '\\') {
            at++;
        }
        return at;
    }

    public static int findQuoteBackslashOrControl(byte[] bytes, int from, int to) {
        int at = from;
        for (; at <= to - Long.BYTES; at += Long.BYTES) {
            long word = word(bytes, at);
            // Flipping bit 1 moves the quote to just above the control characters, so that one subtraction finds them
            // all.
            long hits = (((word ^ (2 * ONES)) - 0x21 * ONES) | ((word ^ ('\\' * ONES)) - ONES)) & ~word & HIGH_BITS;
            if (hits != 0) {
                return at + first(hits);
            }
        }
        while (at < to && bytes[at] != '"' && bytes[at] != '\\' && (bytes[at] & 0xFF) >= ' ') {
            at++;
        }
        return at;
    }

    /** Passes whole blocks that hold no quote, bracket or letter, as in a list of numbers. It may stop early. */
    public static int skipNumbers(byte[] bytes, int from, int to) {
        int at = from;
        for (; at <= to - 4 * Long.BYTES; at += 4 * Long.BYTES) {
            long a = word(bytes, at);
            long b = word(bytes, at + 8);
            long c = word(bytes, at + 16);
            long d = word(bytes, at + 24);
            long quotes = 0x22 * ONES;
            long hits = (a | b | c | d) << 1
                    | ((a ^ quotes) - ONES)
                    | ((b ^ quotes) - ONES)
                    | ((c ^ quotes) - ONES)
                    | ((d ^ quotes) - ONES);
            if ((hits & HIGH_BITS) != 0) {
                break;
            }
        }
        return at;
    }

    /** Setting bit 5 turns square brackets into curly ones. */
    public static int findQuoteOrBracket(byte[] bytes, int from, int to) {
        int at = from;
        for (; at <= to - Long.BYTES; at += Long.BYTES) {
            long word = word(bytes, at);
            long curly = word | 0x20 * ONES;
            long hits = matches(word, '"') | matches(curly, '{') | matches(curly, '}');
            if (hits != 0) {
                return at + first(hits);
            }
        }
        while (at < to && bytes[at] != '"' && (bytes[at] | 0x20) != '{' && (bytes[at] | 0x20) != '}') {
            at++;
        }
        return at;
    }

    public static int findNonAscii(byte[] bytes, int from, int to) {
        int at = from;
        while (at <= to - Long.BYTES && (word(bytes, at) & HIGH_BITS) == 0) {
            at += Long.BYTES;
        }
        while (at < to && bytes[at] >= 0) {
            at++;
        }
        return at;
    }

    /** Finds eight ASCII bytes in a row, in steps of eight. */
    public static int findAsciiWord(byte[] bytes, int from, int to) {
        for (int at = from; at <= to - Long.BYTES; at += Long.BYTES) {
            if ((word(bytes, at) & HIGH_BITS) == 0) {
                return at;
            }
        }
        return to;
    }

    /** Whether the first {@code length} bytes are exactly the given ASCII text. */
    public static boolean spell(byte[] bytes, int length, String ascii) {
        return length == ascii.length() && startWith(bytes, length, ascii);
    }

    public static boolean startWith(byte[] bytes, int length, String ascii) {
        if (length < ascii.length()) {
            return false;
        }
        for (int i = 0; i < ascii.length(); i++) {
            if (bytes[i] != ascii.charAt(i)) {
                return false;
            }
        }
        return true;
    }

    public static long word(byte[] bytes, int at) {
        return (long) WORDS.get(bytes, at);
    }

    /** Sets the high bit of the first byte that matches. Those of later bytes mean nothing. */
    private static long matches(long word, char wanted) {
        long zeroed = word ^ (wanted * ONES);
        return (zeroed - ONES) & ~zeroed & HIGH_BITS;
    }

    private static int first(long hits) {
        return Long.numberOfTrailingZeros(hits) >>> 3;
    }
}
