package io.olc.model;

/**
 * What one call used: tokens, or seconds of audio.
 *
 * @param cachedTokens the part of the input that the backend read from its cache
 * @param estimated whether any count is the gateway's guess and not the backend's report
 */
public record Usage(long inputTokens, long cachedTokens, long outputTokens, boolean estimated, long audioSeconds) {
    public static final Usage NONE = new Usage(0, 0, 0, false);

    public Usage(long inputTokens, long cachedTokens, long outputTokens, boolean estimated) {
        this(inputTokens, cachedTokens, outputTokens, estimated, 0);
    }

    public static Usage ofAudio(long seconds, boolean estimated) {
        return new Usage(0, 0, 0, estimated, seconds);
    }
}
