package io.olc.llm.request;

/**
 * What a prompt's text is made of, from a sample. Tokenizers spend several times more tokens on a byte of digits or of
 * a script such as Chinese than on a byte of English.
 */
final class TextMix {
    private static final int MIN_SAMPLES = 16;
    private static final int MAX_SAMPLES = 256;
    private static final int MIN_STRIDE = 31;
    private static final int ESCAPE_BYTES = 6;

    private final byte[] body;
    private final int stride;
    private int untilNext;
    private double plain;
    private double digits;
    private double wide;

    TextMix(byte[] body) {
        this.body = body;
        // Odd, so that it does not keep step with text that repeats.
        this.stride = Math.max(MIN_STRIDE, body.length / MAX_SAMPLES) | 1;
    }

    /** Takes the part of the body between a string's quotes. */
    void sample(int from, int to) {
        int at = from + untilNext;
        for (; at < to; at += stride) {
            if (inUnicodeEscape(from, at)) {
                // Six bytes stand for three.
                wide += 0.5;
            } else if (body[at] < 0) {
                wide++;
            } else if (body[at] >= '0' && body[at] <= '9') {
                digits++;
            } else {
                plain++;
            }
        }
        untilNext = at - to;
    }

    private boolean inUnicodeEscape(int from, int at) {
        for (int start = Math.max(from, at - ESCAPE_BYTES + 1); start <= at; start++) {
            if (body[start] == '\\' && body[start + 1] == 'u') {
                return true;
            }
        }
        return false;
    }

    Shares shares() {
        double all = plain + digits + wide;
        return all < MIN_SAMPLES ? new Shares(0, 0) : new Shares(digits / all, wide / all);
    }

    /** Of the text's bytes, from 0 to 1. The rest is plain. */
    record Shares(double digits, double wide) {
        double plain() {
            return 1 - digits - wide;
        }
    }
}
