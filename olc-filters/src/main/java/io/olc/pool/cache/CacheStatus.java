package io.olc.pool.cache;

/**
 * What the gateway believes of one endpoint's prefix cache.
 *
 * @param capacityTokens as the file or the backend gives it; NaN if unknown, and 0 if prefix caching is off
 * @param trusted whether its size is known, and the backend finds what the model foretells
 * @param conversations those that have had a second turn, and are still in the cache
 * @param conversationTokens what they take of it
 */
public record CacheStatus(double capacityTokens, boolean trusted, int conversations, long conversationTokens) {
    public static final CacheStatus UNKNOWN = new CacheStatus(Double.NaN, false, 0, 0);
}
