package io.olc.pool.schedule;

import io.olc.adaptive.RecentMean;

/**
 * Tells an open flood, which must be shed, from a fixed crowd, whom a refusal only harms. A crowd's calls never outnumber
 * its members, while a flood's unserved calls keep reaching new highs.
 */
final class QueueGrowth {
    /** Chance alone makes shorter queues, even below capacity. */
    private static final int LONG_QUEUE = 32;

    private static final double LASTING_SHARE = 0.25;

    private final RecentMean shedShare = new RecentMean();
    private long unserved;
    private long high;
    private long growingSince;
    private long grewAt;
    private long shedAt;

    QueueGrowth(long now) {
        growingSince = grewAt = shedAt = now - Horizon.RECENT_NANOS;
    }

    /** Not for a retry, whose first attempt still counts. */
    void arrived(boolean queueEmpty, long now) {
        high = queueEmpty ? unserved : high;
        if (++unserved > high) {
            high = unserved;
            growingSince = growing(now) ? growingSince : now;
            grewAt = now;
        }
    }

    void started() {
        shedShare.add(0);
    }

    void shed(long now) {
        shedShare.add(1);
        shedAt = now;
    }

    /** A call ended, and was not shed. */
    void left() {
        unserved--;
    }

    /** A burst that is over at once is no flood, however large. */
    boolean flooding(int waiting, long now) {
        return growing(now)
                && (now - shedAt < Horizon.RECENT_NANOS
                        || (waiting >= LONG_QUEUE && grewAt - growingSince > Horizon.PRESENT_NANOS));
    }

    boolean shedding(long now) {
        return now - shedAt < Horizon.PRESENT_NANOS;
    }

    /** Whether so many calls are shed that one that was passed over seldom starts. */
    boolean lasting() {
        return shedShare.settled() && shedShare.value() > LASTING_SHARE;
    }

    private boolean growing(long now) {
        return now - grewAt < Horizon.PRESENT_NANOS;
    }
}
