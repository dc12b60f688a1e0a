package io.olc.limit;

import io.olc.model.Price;
import io.olc.model.Unit;

/**
 * An amount of input and output.
 *
 * @param choiceBound in the reservation of a call that cannot be cut, the most output of each of its choices; else 0
 * @param cached the part of the input that has the lower price
 */
public record Tokens(
        long input, long output, long choices, long choiceBound, long cached, long audioSeconds, Price price) {
    public static final Tokens NONE = new Tokens(0, 0);

    public Tokens(long input, long output) {
        this(input, output, 1, 0, 0, 0, Price.FREE);
    }

    /** What a call with these tokens takes from a limit of this unit. */
    public long in(Unit unit) {
        return withOutput(unit, output);
    }

    /** The same if it had so much output. */
    long withOutput(Unit unit, long tokens) {
        return switch (unit) {
            case REQUESTS -> 1;
            case TOKENS -> input + tokens;
            case INPUT_TOKENS -> input;
            case OUTPUT_TOKENS -> tokens;
            case SPEND -> price.of(input, cached, tokens, audioSeconds);
        };
    }

    /** What must be left for the call to pass: its input, since output may go into debt, and at least one. */
    public long neededOf(Unit unit) {
        return Math.max(1, withOutput(unit, 0));
    }
}
