package io.olc.pool.schedule;

import java.util.Collection;

/** The mean time between two tokens of one endpoint's streams, over the last moments. */
final class TokenGap {
    private static final double MEMORY_NANOS = 1e9;

    private double nanos;
    private double tokens;
    private long sampledAt;

    TokenGap(long now) {
        sampledAt = now;
    }

    /**
     * Reads the streams' progress, and returns whether there was any.
     *
     * @param longestNanos the most that one gap counts for, so that a stream that stalls does not outweigh the rest
     */
    boolean sample(Collection<? extends ScheduledCall<?>> running, double longestNanos, long now) {
        double kept = Math.exp((sampledAt - now) / MEMORY_NANOS);
        sampledAt = now;
        nanos *= kept;
        tokens *= kept;
        boolean progress = false;
        for (ScheduledCall<?> call : running) {
            long output = call.output;
            long added = output - call.sampledOutput;
            if (added > 0) {
                if (!call.pausedSinceSample) {
                    nanos += Math.min((double) (now - call.sampledAt), added * longestNanos);
                    tokens += added;
                }
                call.pausedSinceSample = call.paused;
                call.sampledAt = now;
                call.sampledOutput = output;
                progress = true;
            }
        }
        return progress;
    }

    /** NaN if no stream has moved lately. */
    double nanos() {
        return tokens >= 1 ? nanos / tokens : Double.NaN;
    }
}
