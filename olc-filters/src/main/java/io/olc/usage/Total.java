package io.olc.usage;

import java.time.LocalDate;
import java.util.Comparator;

/**
 * What one tenant used of one model, in the calls that started on one day.
 *
 * @param model empty for calls that named none; "other" for names that got no row of their own
 * @param requests the calls that were not refused
 * @param cachedTokens part of the input tokens
 * @param estimatedInputTokens the part of the input tokens from calls whose usage the gateway had to estimate
 * @param estimatedOutputTokens the same part of the output tokens
 */
public record Total(
        LocalDate day,
        String tenant,
        String model,
        long requests,
        long refused,
        long inputTokens,
        long cachedTokens,
        long outputTokens,
        long estimatedInputTokens,
        long estimatedOutputTokens) {
    static final Comparator<Total> ORDER =
            Comparator.comparing(Total::day).thenComparing(Total::tenant).thenComparing(Total::model);
    static final int COUNTS = 7;

    static Total of(LocalDate day, String tenant, String model, long[] counts) {
        return new Total(
                day, tenant, model, counts[0], counts[1], counts[2], counts[3], counts[4], counts[5], counts[6]);
    }

    /** In the order of the components. */
    long[] counts() {
        return new long[] {
            requests, refused, inputTokens, cachedTokens, outputTokens, estimatedInputTokens, estimatedOutputTokens
        };
    }
}
