package io.olc.pool.schedule.estimate;

/** How fast an endpoint is with nothing in a call's way: a minimum that also follows samples up, if load cannot be their cause. */
public final class LeastLatency {
    /** Slow hardware cannot meet a target even when idle, so a target is at least this multiple of the least. */
    private static final double STRETCH = 2;

    private double nanos = Double.NaN;

    public void add(double sample, boolean loaded) {
        nanos = Double.isNaN(nanos) || sample < nanos ? sample : loaded ? nanos : (nanos + sample) / 2;
    }

    /** 0 before the first sample. */
    public double nanos() {
        return Double.isNaN(nanos) ? 0 : nanos;
    }

    public double stretch(double targetNanos) {
        return Math.max(targetNanos, STRETCH * nanos());
    }
}
