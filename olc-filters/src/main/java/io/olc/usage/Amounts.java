package io.olc.usage;

import io.olc.model.Money;
import java.math.BigDecimal;
import tools.jackson.databind.annotation.JsonDeserialize;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.util.StdConverter;

/**
 * Sums over calls.
 *
 * @param requests the calls that were not refused
 * @param cachedTokens part of the input tokens
 * @param estimatedInputTokens the part of the input tokens from calls whose usage the gateway had to estimate
 * @param estimatedOutputTokens the same part of the output tokens
 * @param spend in billionths of the currency; JSON has it in the currency
 */
public record Amounts(
        long requests,
        long refused,
        long inputTokens,
        long cachedTokens,
        long outputTokens,
        long estimatedInputTokens,
        long estimatedOutputTokens,
        long audioSeconds,

        @JsonSerialize(converter = ToDecimal.class) @JsonDeserialize(converter = FromDecimal.class)
        long spend) {
    static final int COUNTS = 9;

    static final class ToDecimal extends StdConverter<Long, BigDecimal> {
        @Override
        public BigDecimal convert(Long billionths) {
            return Money.decimal(billionths);
        }
    }

    static final class FromDecimal extends StdConverter<BigDecimal, Long> {
        @Override
        public Long convert(BigDecimal amount) {
            return Money.billionths(amount);
        }
    }

    static Amounts of(long[] counts) {
        return new Amounts(
                counts[0], counts[1], counts[2], counts[3], counts[4], counts[5], counts[6], counts[7], counts[8]);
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
            audioSeconds,
            spend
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
