package io.olc.model.settings;

/**
 * A session's sliding window, and how its current window moves. {@code window.lua} has the same arithmetic.
 *
 * @param shrinkAbove {@link #NEVER_SHRINKS} if the current window does not shrink
 * @param minMillis at most {@code millis}
 * @param maxMillis at least {@code millis}
 * @param ttlMillis how long a silent session lasts; at least {@code millis}
 */
public record WindowConfig(
        long millis, long shrinkAbove, long minMillis, long maxMillis, long growAfterMillis, long ttlMillis) {

    public static final long NEVER_SHRINKS = 1_000_000_000;

    private static final double SHRINK = 0.8;
    private static final double GROW = 1.25;

    public double shrunk(double currentMillis) {
        return Math.max((double) minMillis, currentMillis * SHRINK);
    }

    /** What a current window has become after this much silence. */
    public double grown(double currentMillis, long silenceMillis) {
        double grown = Math.max((double) minMillis, currentMillis);
        for (long left = silenceMillis;
                left >= growAfterMillis && grown < (double) maxMillis;
                left -= growAfterMillis) {
            grown *= GROW;
        }
        return Math.min((double) maxMillis, grown);
    }

    /** A limit as a shrunken window leaves it. A grown one gives no more. */
    public long allowance(long limit, double currentMillis) {
        return Math.max(1, (long) Math.floor((double) limit * Math.min(1, currentMillis / (double) millis) + 1e-6));
    }
}
