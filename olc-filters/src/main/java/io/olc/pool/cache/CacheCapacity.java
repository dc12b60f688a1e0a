package io.olc.pool.cache;

import io.olc.adaptive.BackendCache;
import org.jspecify.annotations.Nullable;

/**
 * How many tokens an endpoint's cache holds for this gateway. It is less than the stated size where the backend finds
 * less than the model foretold, as when other callers share the server.
 */
public final class CacheCapacity {

    /** The share of the foretold hits that must come true, and the factor by which the capacity then moves. */
    private static final double CONFIRMED = 0.8;
    /** Below this share of its stated size, the cache does not work as modelled. */
    private static final double USELESS = 0.25;

    /** Hits are judged over this many times its size, which is far more than the calls under way can hold. */
    private static final int FILLINGS = 5;

    private @Nullable Long configured;
    private double reported = Double.NaN;
    private double usable = 1;
    private double hitsBefore = Double.NaN;
    private long foretold;

    public void configure(@Nullable Long tokens) {
        configured = tokens;
    }

    public void observe(BackendCache cache) {
        reported = cache.tokens();
        boolean due = foretold >= FILLINGS * stated();
        if (due && cache.hitTokens() >= hitsBefore) {
            boolean cameTrue = cache.hitTokens() - hitsBefore >= CONFIRMED * foretold;

            usable = cameTrue ? Math.min(1, usable / CONFIRMED) : Math.max(CONFIRMED * USELESS, usable * CONFIRMED);
        }
        // The counter is also new after the backend's restart.
        if (due || !(cache.hitTokens() >= hitsBefore)) {
            hitsBefore = cache.hitTokens();
            foretold = 0;
        }
    }

    void foretell(long hitTokens) {
        foretold += hitTokens;
    }

    /** NaN if unknown, and 0 if prefix caching is off. */
    public double stated() {
        return configured == null || reported == 0 ? reported : configured;
    }

    /** Infinite if unknown. */
    double tokens() {
        return Double.isNaN(stated()) ? Double.POSITIVE_INFINITY : usable * stated();
    }

    /** Whether the model is good enough to hold calls back by. */
    public boolean trusted() {
        return stated() > 0 && usable > USELESS;
    }
}
