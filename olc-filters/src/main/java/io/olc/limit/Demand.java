package io.olc.limit;

import io.olc.model.Unit;
import java.util.List;

/**
 * What a call may come to cost.
 *
 * @param outputStep how much output to reserve at first: a forecast, and 0 if it has none
 * @param maxOutput the most output that it has asked for
 * @param choiceBound if it cannot be cut, the most output that each choice can have; else 0
 * @param metered whether it can cost tokens at all
 */
public record Demand(
        long inputTokens, long outputStep, long maxOutput, long choices, long choiceBound, boolean metered) {
    /** No call reserves more output at first, however many choices it has. */
    private static final long MAX_FORECAST = 8192;

    /** Where a model's context length is not known, the most that a choice is taken to have. */
    private static final long ASSUMED_BOUND_WITHOUT_CAP = 32_768;

    private static final long ASSUMED_BOUND_WITH_CAP = 131_072;

    public static final Demand NO_TOKENS = new Demand(0, 0, 0, 1, 0, false);

    /** Counts on a limit of any unit. */
    public static final Demand ANY = new Demand(0, 0, Long.MAX_VALUE, 1, 0, true);

    public static Demand ofInput(long inputTokens) {
        return new Demand(inputTokens, 0, 0, 1, 0, true);
    }

    /**
     * @param cap for each choice; negative if there is none
     * @param usualOutput what a choice is expected to come to
     * @param contextLength the model's; 0 if it is not known
     */
    public static Demand ofGeneration(
            long inputTokens, long choices, long cap, boolean stream, long usualOutput, long contextLength) {
        long assumed = cap < 0 ? ASSUMED_BOUND_WITHOUT_CAP : ASSUMED_BOUND_WITH_CAP;
        // Not less the input, which is an estimate, and which the backend may cut short.
        long room = contextLength > 0 ? contextLength : assumed;
        long bound = Math.max(1, cap < 0 ? room : Math.min(cap, room));
        long forecast = Math.min(MAX_FORECAST, choices * Math.min(bound, usualOutput));
        long maxOutput = cap < 0 ? Long.MAX_VALUE : choices * Math.max(1, cap);
        return new Demand(inputTokens, forecast, maxOutput, choices, stream ? 0 : bound, true);
    }

    /** With a forecast of at most half of any rate, so that tokens that may never be made lock no one out of it. */
    public Demand fittedTo(List<Counter> counters) {
        long step = outputStep;
        for (Counter counter : counters) {
            Limit limit = counter.limit();
            if (limit.kind() == Limit.Kind.RATE && limit.countsOutput() && !limit.shadow()) {
                step = Math.min(step, Math.max(1, limit.capacity() / 2));
            }
        }
        return step == outputStep ? this : new Demand(inputTokens, step, maxOutput, choices, choiceBound, metered);
    }

    /** A spent token limit does not stop a call that cannot add to it. */
    public boolean counts(Unit unit) {
        return unit == Unit.REQUESTS || (unit == Unit.OUTPUT_TOKENS ? maxOutput > 0 : metered);
    }

    public Tokens reservation() {
        return new Tokens(inputTokens, outputStep, choices, choiceBound);
    }
}
