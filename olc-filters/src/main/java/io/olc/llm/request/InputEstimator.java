package io.olc.llm.request;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.olc.llm.answer.Meter;
import java.util.Objects;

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

    /** Digits and other scripts are rarer, and vary less from one prompt to the next, so one such prompt teaches more. */
    private static final double RARE_LEARNING_RATE = 0.75;

    /** Bytes per token, for each kind of text. */
    private record Ratios(double plain, double digits, double wide) {
        /** Tokenizers take one digit at a time or three, and about one Chinese character. */
        static final Ratios INITIAL = new Ratios(INITIAL_BYTES_PER_TOKEN, 2, 3);

        double tokensPerByte(TextMix.Shares mix) {
            return mix.plain() / plain + mix.digits() / digits + mix.wide() / wide;
        }

        /** Each kind takes the blame for an error by how much of the prompt it was. */
        Ratios after(TextMix.Shares mix, double bytesPerToken) {
            double factor = bytesPerToken * tokensPerByte(mix);
            return new Ratios(
                    moved(plain, factor, LEARNING_RATE * mix.plain(), MIN_BYTES_PER_TOKEN, MAX_BYTES_PER_TOKEN),
                    moved(digits, factor, RARE_LEARNING_RATE * mix.digits() * mix.digits(), 1, 3),
                    moved(wide, factor, RARE_LEARNING_RATE * mix.wide() * mix.wide(), 1, MAX_BYTES_PER_TOKEN));
        }

        private static double moved(double ratio, double factor, double rate, double min, double max) {
            return ratio + rate * (Math.max(min, Math.min(max, ratio * factor)) - ratio);
        }
    }

    private final Cache<String, Ratios> ratios = Caffeine.newBuilder()
            .maximumSize(MAX_MODELS)
            .executor(Runnable::run)
            .build();

    /** At least 1, but 0 for a call that costs no tokens. */
    public long estimate(String model, LlmRequest request) {
        if (!request.api().costsTokens()) {
            return 0;
        }
        long tokens = request.fixedTokens()
                + (long) Math.ceil(request.textBytes()
                        * of(model).tokensPerByte(request.prompt().mix()));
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
        // Two threads may race and lose one sample, which an average can spare.
        ratios.put(model, of(model).after(request.prompt().mix(), sample));
    }

    private Ratios of(String model) {
        return Objects.requireNonNullElse(ratios.getIfPresent(model), Ratios.INITIAL);
    }
}
