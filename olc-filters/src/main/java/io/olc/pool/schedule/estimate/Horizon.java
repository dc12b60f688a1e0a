package io.olc.pool.schedule.estimate;

/** How far back the scheduler looks. */
public final class Horizon {
    /** What happened within this time is still going on. */
    public static final long PRESENT_NANOS = 5_000_000_000L;
    /** What happened within this time is likely to happen again. */
    public static final long RECENT_NANOS = 30_000_000_000L;

    private Horizon() {}
}
