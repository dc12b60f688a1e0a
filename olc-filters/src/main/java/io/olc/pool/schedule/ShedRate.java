package io.olc.pool.schedule;

/** The share of recent calls that were shed for waiting too long, which tells a lasting overload from a burst. */
final class ShedRate {
    private static final double MEMORY_CALLS = 64;
    private static final double LASTING_SHARE = 0.25;

    private double share;

    void count(boolean missed) {
        share += ((missed ? 1 : 0) - share) / MEMORY_CALLS;
    }

    boolean lasting() {
        return share > LASTING_SHARE;
    }
}
