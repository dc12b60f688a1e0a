package io.olc.limit;

import io.olc.model.Unit;

/**
 * An amount of input and output.
 *
 * @param choiceBound in the reservation of a call that cannot be cut, the most output of each of its choices; else 0
 */
public record Tokens(long input, long output, long choices, long choiceBound) {
    public static final Tokens NONE = new Tokens(0, 0);

    public Tokens(long input, long output) {
        this(input, output, 1, 0);
    }

    /** What a call with these tokens takes from a limit of this unit. */
    public long in(Unit unit) {
        return unit.of(input, output);
    }

    /** What must be left for the call to pass: its input, since output may go into debt, and at least one. */
    public long neededOf(Unit unit) {
        return Math.max(1, unit.of(input, 0));
    }
}
