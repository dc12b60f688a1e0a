package io.olc.limit;

import io.olc.model.Price;
import io.olc.model.Unit;
import io.olc.model.Usage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a call may come to cost.
 *
 * @param outputStep how much output to reserve at first: a forecast, and 0 if it has none
 * @param maxOutput the most output that it has asked for
 * @param choiceBound if it cannot be cut, the most output that each choice can have; else 0
 * @param metered whether it can cost tokens at all
 * @param price null if its model has none for such a call
 */
public record Demand(
        long inputTokens,
        long outputStep,
        long maxOutput,
        long choices,
        long choiceBound,
        boolean metered,
        long audioSeconds,
        @Nullable Price price) {
    /** No call reserves more output at first, however many choices it has. */
    private static final long MAX_FORECAST = 8192;

    /** Where a model's context length is not known, the most that a choice is taken to have. */
    private static final long ASSUMED_BOUND_WITHOUT_CAP = 32_768;

    private static final long ASSUMED_BOUND_WITH_CAP = 131_072;

    public static final Demand NO_TOKENS = new Demand(0, 0, 0, 1, 0, false, 0, null);

    /** Counts on a limit of any unit. */
    public static final Demand ANY = new Demand(0, 0, Long.MAX_VALUE, 1, 0, true, 0, new Price(1, 1, 1, 1));

    public static Demand ofInput(long inputTokens) {
        return new Demand(inputTokens, 0, 0, 1, 0, true, 0, null);
    }

    public Demand withAudio(long seconds) {
        return new Demand(inputTokens, outputStep, maxOutput, choices, choiceBound, metered, seconds, price);
    }

    public Demand at(@Nullable Price given) {
        return given == null
                ? this
                : new Demand(inputTokens, outputStep, maxOutput, choices, choiceBound, metered, audioSeconds, given);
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
        return new Demand(inputTokens, forecast, maxOutput, choices, stream ? 0 : bound, true, 0, null);
    }

    /** With a forecast of at most half of any rate, so that tokens that may never be made lock no one out of it. */
    public Demand fittedTo(List<Counter> counters) {
        long step = outputStep;
        for (Counter counter : counters) {
            Limit limit = counter.limit();
            if (limit.kind() == Limit.Kind.RATE && limit.countsOutput() && !limit.shadow()) {
                step = Math.min(step, Math.max(1, outputFor(limit.unit(), limit.capacity() / 2)));
            }
        }
        return step == outputStep
                ? this
                : new Demand(inputTokens, step, maxOutput, choices, choiceBound, metered, audioSeconds, price);
    }

    /** A spent limit does not stop a call that cannot add to it. */
    public boolean counts(Unit unit) {
        return switch (unit) {
            case REQUESTS -> true;
            case TOKENS, INPUT_TOKENS -> metered;
            case OUTPUT_TOKENS -> maxOutput > 0;
            case SPEND -> price != null && !price.equals(Price.FREE);
        };
    }

    public Tokens reservation() {
        return new Tokens(inputTokens, outputStep, choices, choiceBound, 0, audioSeconds, priceOrFree());
    }

    /** What the call comes to so far. Only its end tells how much of its input was cached. */
    Tokens withOutput(long outputTokens) {
        return new Tokens(inputTokens, outputTokens, 1, 0, 0, audioSeconds, priceOrFree());
    }

    public Tokens settledAt(Usage usage) {
        return new Tokens(
                usage.inputTokens(),
                usage.outputTokens(),
                1,
                0,
                usage.cachedTokens(),
                usage.audioSeconds(),
                priceOrFree());
    }

    /** How many output tokens use up so much of a limit that counts them. */
    long outputFor(Unit unit, long amount) {
        return unit.outputFor(amount, priceOrFree());
    }

    private Price priceOrFree() {
        return price == null ? Price.FREE : price;
    }
}
