package io.olc.pool.schedule;

/**
 * Infers the wait at a backend from whole calls alone. Long calls show the time a token takes; what a short call takes
 * beyond that, it spent waiting.
 */
final class QueueDelayEstimate {
    private static final double GAP_MEMORY_CALLS = 32;
    /** How far one call's time a token may differ from the others' without any wait. */
    private static final double GAP_SPREAD = 0.1;

    private static final double SAMPLE_WEIGHT = 0.5;
    private static final double MEMORY_NANOS = 20e9;
    /** Lateness shows many seconds after its cause, so the law acts on it this much more gently. */
    private static final double GAIN = 0.1;
    /** A wait makes long calls' tokens look slower too, which would hide this part of a short call's wait. */
    private static final double HIDDEN = 0.4;

    // The sums of a least-squares line through the origin, of latency against output.
    private double latencyByOutput;
    private double outputSquared;
    private double lateness;

    void completed(double latencyNanos, double outputTokens) {
        latencyByOutput += (latencyNanos * outputTokens - latencyByOutput) / GAP_MEMORY_CALLS;
        outputSquared += (outputTokens * outputTokens - outputSquared) / GAP_MEMORY_CALLS;
    }

    /** For a call that no later one has overtaken, which makes it the freshest news. */
    void judge(double latencyNanos, double outputTokens, BaselineLatency baseline) {
        double gap = outputSquared > 0 ? Math.min(latencyByOutput / outputSquared, baseline.gapTargetNanos()) : 0;
        double generating = outputTokens * gap;
        double waited = latencyNanos
                - generating
                - baseline.leastWaitNanos()
                + Math.min(HIDDEN * generating, baseline.waitTargetNanos());
        double sample = waited / (baseline.waitTargetNanos() + GAP_SPREAD * generating);
        lateness += SAMPLE_WEIGHT * (Math.max(0, sample) - lateness);
    }

    void fade(double elapsedNanos) {
        lateness *= Math.exp(-elapsedNanos / MEMORY_NANOS);
    }

    double pressure() {
        return 1 + GAIN * (lateness - 1);
    }
}
