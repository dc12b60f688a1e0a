package io.olc.app.mock.engine;

/** Running totals of the prompt tokens that were looked up in a prefix cache, and of those that it had. */
public record CacheLookups(long queriedTokens, long hitTokens) {
    public static final CacheLookups NONE = new CacheLookups(0, 0);

    /** From 0 to 1; 0 if nothing was looked up. */
    public double hitRate() {
        return (double) hitTokens / Math.max(1, queriedTokens);
    }
}
