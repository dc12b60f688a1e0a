package io.olc.bench.rig;

/** A count of tokens, in and out. */
public record TokenTotals(long input, long output) {
    public static final TokenTotals NONE = new TokenTotals(0, 0);

    public TokenTotals plus(TokenTotals other) {
        return new TokenTotals(input + other.input, output + other.output);
    }

    public TokenTotals minus(TokenTotals other) {
        return new TokenTotals(input - other.input, output - other.output);
    }

    public long total() {
        return input + output;
    }
}
