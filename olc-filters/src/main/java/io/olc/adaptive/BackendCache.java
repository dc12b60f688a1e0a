package io.olc.adaptive;

/**
 * What a model server says of its prefix cache. NaN is a figure that it does not give.
 *
 * @param tokens its size; 0 if prefix caching is off
 * @param queriedTokens a running total of the prompt tokens looked up, and {@code hitTokens} of those found
 */
public record BackendCache(double tokens, double queriedTokens, double hitTokens) {
    public static final BackendCache UNKNOWN = new BackendCache(Double.NaN, Double.NaN, Double.NaN);
}
