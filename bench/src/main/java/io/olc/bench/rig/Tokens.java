package io.olc.bench.rig;

/** A count of tokens, in and out. */
public record Tokens(long input, long output) {
    public static final Tokens NONE = new Tokens(0, 0);

    public Tokens plus(Tokens other) {
        return new Tokens(input + other.input, output + other.output);
    }

    public Tokens minus(Tokens other) {
        return new Tokens(input - other.input, output - other.output);
    }

    public long total() {
        return input + output;
    }
}
