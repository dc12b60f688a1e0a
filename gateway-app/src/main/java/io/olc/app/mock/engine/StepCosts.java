package io.olc.app.mock.engine;

/** What a step takes, in nanoseconds: a fixed part, and a part for each thing that it computes or attends to. */
public record StepCosts(long step, long prefillToken, long decodingSequence, long contextToken) {
    public static final StepCosts DEFAULT = new StepCosts(8_000_000, 65_000, 50_000, 80);

    long nanos(int prefillTokens, int decodingSequences, long contextTokens) {
        return step
                + prefillToken * prefillTokens
                + decodingSequence * decodingSequences
                + contextToken * contextTokens;
    }
}
