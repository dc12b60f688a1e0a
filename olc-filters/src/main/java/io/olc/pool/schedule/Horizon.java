package io.olc.pool.schedule;

/** How far back the scheduler looks. */
final class Horizon {
    /** What happened within this time is still going on. */
    static final long PRESENT_NANOS = 5_000_000_000L;
    /** What happened within this time is likely to happen again. */
    static final long RECENT_NANOS = 30_000_000_000L;

    private Horizon() {}
}
