package io.olc.usage;

/**
 * Sums over calls.
 *
 * @param requests the calls that were not refused
 * @param cachedTokens part of the input tokens
 * @param estimatedInputTokens the part of the input tokens from calls whose usage the gateway had to estimate
 * @param estimatedOutputTokens the same part of the output tokens
 */
public record Amounts(
        long requests,
        long refused,
        long inputTokens,
        long cachedTokens,
        long outputTokens,
        long estimatedInputTokens,
        long estimatedOutputTokens,
        long audioSeconds) {
    static final int COUNTS = 8;

    static Amounts of(long[] counts) {
        return new Amounts(counts[0], counts[1], counts[2], counts[3], counts[4], counts[5], counts[6], counts[7]);
    }

    /** In the order of the components. */
    public long[] counts() {
        return new long[] {
            requests,
            refused,
            inputTokens,
            cachedTokens,
            outputTokens,
            estimatedInputTokens,
            estimatedOutputTokens,
            audioSeconds
        };
    }

    public Amounts plus(Amounts other) {
        long[] sums = counts();
        long[] more = other.counts();
        for (int i = 0; i < COUNTS; i++) {
            sums[i] += more[i];
        }
        return of(sums);
    }
}
