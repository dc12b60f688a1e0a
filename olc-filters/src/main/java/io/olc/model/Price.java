package io.olc.model;

import io.olc.model.settings.LimitConfig;

/**
 * What a model costs, in billionths of the currency: for a million tokens, or for a minute of audio.
 *
 * @param cachedInput never more than {@code input}, so that a reservation at the full price covers it
 */
public record Price(long input, long cachedInput, long output, long audioMinute) {
    public static final Price FREE = new Price(0, 0, 0, 0);

    private static final long MILLION = 1_000_000;

    /** No backend that counts truly reports so many, and more could overflow. */
    private static final long MAX_COUNT = 1_000_000_000_000L;

    /** Rounded up to a billionth, once. It stops at the largest budget. */
    public long of(long inputTokens, long cachedTokens, long outputTokens, long audioSeconds) {
        long cached = Math.min(Math.min(cachedTokens, inputTokens), MAX_COUNT);
        long fresh = Math.min(inputTokens, MAX_COUNT) - cached;
        long written = Math.min(outputTokens, MAX_COUNT);
        double roughly = ((double) fresh * input + (double) cached * cachedInput + (double) written * output) / MILLION
                + (double) audioSeconds * audioMinute / 60;
        if (roughly >= LimitConfig.MAX_AMOUNT) {
            return LimitConfig.MAX_AMOUNT;
        }
        // The whole and the fractional parts go apart, since their sum in millionths may not fit.
        long whole = fresh * (input / MILLION) + cached * (cachedInput / MILLION) + written * (output / MILLION);
        long millionths = fresh * (input % MILLION) + cached * (cachedInput % MILLION) + written * (output % MILLION);
        return whole + (millionths + MILLION - 1) / MILLION + (audioSeconds * audioMinute + 59) / 60;
    }

    public long of(Usage usage) {
        return of(usage.inputTokens(), usage.cachedTokens(), usage.outputTokens(), usage.audioSeconds());
    }

    /** How many output tokens so much buys. */
    public long outputFor(long billionths) {
        return output == 0 ? Long.MAX_VALUE : (long) ((double) billionths * MILLION / output);
    }
}
