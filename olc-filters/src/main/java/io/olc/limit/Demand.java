package io.olc.limit;

import io.olc.model.Unit;

/**
 * What a call may come to cost.
 *
 * @param outputStep how much output to reserve at a time; 0 if it has none
 * @param maxOutput the most output that it has asked for
 * @param metered whether it can cost tokens at all
 */
public record Demand(long inputTokens, long outputStep, long maxOutput, boolean metered) {
    /** Reserved for each choice when the output has no cap, and at a time for a stream. */
    public static final long OUTPUT_STEP = 1024;

    public static final Demand NO_TOKENS = new Demand(0, 0, 0, false);

    /** Counts on a limit of any unit. */
    public static final Demand ANY = new Demand(0, 0, Long.MAX_VALUE, true);

    public static Demand ofInput(long inputTokens) {
        return new Demand(inputTokens, 0, 0, true);
    }

    /** @param cap for each choice; negative if there is none */
    public static Demand ofGeneration(long inputTokens, long choices, long cap, boolean stream) {
        if (cap < 0) {
            return new Demand(inputTokens, choices * OUTPUT_STEP, Long.MAX_VALUE, true);
        }
        long each = Math.max(1, cap);
        return new Demand(inputTokens, choices * (stream ? Math.min(each, OUTPUT_STEP) : each), choices * each, true);
    }

    /** A spent token limit does not stop a call that cannot add to it. */
    public boolean counts(Unit unit) {
        return unit == Unit.REQUESTS || (unit == Unit.OUTPUT_TOKENS ? maxOutput > 0 : metered);
    }

    public Tokens reservation() {
        return new Tokens(inputTokens, outputStep);
    }
}
