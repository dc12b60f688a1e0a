package io.olc.model;

/**
 * The tokens of one call.
 *
 * @param cachedTokens the part of the input that the backend read from its cache
 * @param estimated whether any count is the gateway's guess and not the backend's report
 */
public record Usage(long inputTokens, long cachedTokens, long outputTokens, boolean estimated) {
    public static final Usage NONE = new Usage(0, 0, 0, false);
}
