package io.olc.llm;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;

/** Guesses a request's input tokens from its bytes, and learns each model's bytes per token. Thread-safe. */
public final class InputEstimator {
    /** What a model is taken to have until its backend reports usage. */
    public static final double INITIAL_BYTES_PER_TOKEN = 4;

    /** No run of odd prompts can raise estimates to more than twice the initial ones. */
    public static final double MIN_BYTES_PER_TOKEN = 2;

    /** No run of odd prompts can lower estimates to less than two thirds of the initial ones. */
    public static final double MAX_BYTES_PER_TOKEN = 6;

    /** How far one call moves its model's ratio towards its own. */
    public static final double LEARNING_RATE = 1.0 / 32;

    /** Shorter prompts teach nothing: most of their tokens are the chat template's. */
    public static final int MIN_SAMPLE_BYTES = 256;

    /** Past this many models, the least used go back to the initial ratio. */
    public static final int MAX_MODELS = 1024;

    private static final class Ratio {
        volatile double bytesPerToken = INITIAL_BYTES_PER_TOKEN;

        /** Two threads may race and lose one sample, which an average can spare. */
        void moveTowards(double sample) {
            double current = bytesPerToken;
            bytesPerToken = current + LEARNING_RATE * (sample - current);
        }
    }

    private final Cache<String, Ratio> ratios = Caffeine.newBuilder()
            .maximumSize(MAX_MODELS)
            .executor(Runnable::run)
            .build();

    /** At least 1, but 0 for a call that costs no tokens. */
    public long estimate(String model, LlmRequest request) {
        if (!request.api().costsTokens()) {
            return 0;
        }
        Ratio ratio = ratios.getIfPresent(model);
        double bytesPerToken = ratio == null ? INITIAL_BYTES_PER_TOKEN : ratio.bytesPerToken;
        long tokens = request.fixedTokens() + (long) Math.ceil(request.textBytes() / bytesPerToken);
        return Math.max(1, Math.min(tokens, Meter.MAX_REPORTED_TOKENS));
    }

    /** Takes the backend's own count. Calls with media, or with history kept by the backend, are left out. */
    public void learn(String model, LlmRequest request, long reportedInputTokens) {
        if (!request.prompt().measurable()
                || request.textBytes() < MIN_SAMPLE_BYTES
                || reportedInputTokens <= request.fixedTokens()) {
            return;
        }
        double sample = (double) request.textBytes() / (reportedInputTokens - request.fixedTokens());
        ratios.get(model, unknown -> new Ratio())
                .moveTowards(Math.max(MIN_BYTES_PER_TOKEN, Math.min(MAX_BYTES_PER_TOKEN, sample)));
    }
}
