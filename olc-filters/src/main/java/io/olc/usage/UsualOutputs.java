package io.olc.usage;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;

/** Learns how long each tenant's answers from each model usually are, to forecast the next. Thread-safe. */
public final class UsualOutputs {
    /** Until one of the tenant's calls to the model has completed. */
    private static final long FIRST_FORECAST = 256;

    /** How far one call moves the mean towards its own length. */
    private static final double LEARNING_RATE = 1.0 / 8;

    /** With these, most streams end within their first reservation and need no top-up. */
    private static final double HEADROOM = 1.25;

    private static final long SPARE_TOKENS = 16;

    /** Past this many pairs, the least used are forgotten. */
    private static final int MAX_PAIRS = 20_000;

    /** After so long without a call, the tenant may well be doing other work. */
    private static final long FORGET_AFTER_MILLIS = 86_400_000;

    private record Pair(String tenant, String model) {}

    /** Two threads may race and lose one sample, which an average can spare. */
    private static final class Mean {
        volatile double tokens;
        volatile long goodUntilMillis = Long.MIN_VALUE;
    }

    private final Cache<Pair, Mean> means =
            Caffeine.newBuilder().maximumSize(MAX_PAIRS).executor(Runnable::run).build();

    /** For one choice. */
    public long forecast(String tenant, String model, long nowMillis) {
        Mean mean = means.getIfPresent(new Pair(tenant, model));
        return mean == null || nowMillis >= mean.goodUntilMillis
                ? FIRST_FORECAST
                : (long) (mean.tokens * HEADROOM) + SPARE_TOKENS;
    }

    /** @param model a name from a bounded set */
    public void learn(String tenant, String model, double tokensPerChoice, long nowMillis) {
        Mean mean = means.get(new Pair(tenant, model), unknown -> new Mean());
        double current = nowMillis < mean.goodUntilMillis ? mean.tokens : tokensPerChoice;
        mean.tokens = current + LEARNING_RATE * (tokensPerChoice - current);
        mean.goodUntilMillis = nowMillis + FORGET_AFTER_MILLIS;
    }
}
