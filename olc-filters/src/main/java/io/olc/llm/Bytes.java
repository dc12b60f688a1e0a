package io.olc.llm;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Searches that test eight bytes at a time. Each returns the index of the first match, or {@code to}. */
final class Bytes {
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long ONES = 0x0101010101010101L;
    private static final long HIGH_BITS = 0x8080808080808080L;

    private Bytes() {}

    static int findNewline(byte[] bytes, int from, int to) {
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

    static int findQuoteOrBackslash(byte[] bytes, int from, int to) {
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

    /** Setting bit 5 turns square brackets into curly ones. */
    static int findQuoteOrBracket(byte[] bytes, int from, int to) {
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

    static int findNonAscii(byte[] bytes, int from, int to) {
        int at = from;
        while (at <= to - Long.BYTES && (word(bytes, at) & HIGH_BITS) == 0) {
            at += Long.BYTES;
        }
        while (at < to && bytes[at] >= 0) {
            at++;
        }
        return at;
    }

    /** Whether the first {@code length} bytes are exactly the given ASCII text. */
    static boolean spell(byte[] bytes, int length, String ascii) {
        return length == ascii.length() && startWith(bytes, length, ascii);
    }

    static boolean startWith(byte[] bytes, int length, String ascii) {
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

    private static long word(byte[] bytes, int at) {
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
