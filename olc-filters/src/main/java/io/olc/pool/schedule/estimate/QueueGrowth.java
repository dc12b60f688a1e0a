package io.olc.pool.schedule.estimate;

import io.olc.adaptive.RecentMean;
import io.olc.pool.fleet.PoolReport;

/**
 * Tells an open flood, which must be shed, from a fixed crowd, whom a refusal only harms. A crowd's calls never outnumber
 * its members, while a flood's unserved calls keep reaching new highs.
 */
public final class QueueGrowth {
    /** Chance alone makes shorter queues, even below capacity. */
    private static final int LONG_QUEUE = 32;

    private static final double LASTING_SHARE = 0.25;

    /** How late the news from other replicas may be. */
    private static final double NEWS_NANOS = 1e9;

    private final RecentMean shedShare = new RecentMean();
    /** The fleet's. */
    private long unserved;

    private long awaited;
    private long high;
    private long growingSince;
    private long grewAt;
    private long shedAt;
    // This replica's part.
    private long ownUnserved;
    private long ownAwaited;
    private long ownStarted;
    private long ownShed;
    private double startedElsewhere;
    private long heardAt;

    public QueueGrowth(long now) {
        growingSince = grewAt = shedAt = heardAt = now - Horizon.RECENT_NANOS;
    }

    /** Not for an expected retry, whose first attempt still counts. */
    public void arrived(boolean queueEmpty, long now) {
        high = queueEmpty ? unserved : high;
        ownUnserved++;
        // A worker's next call may be seen here before the news that its last has ended at a peer.
        if (++unserved > high + unheardOf(now)) {
            high = unserved;
            growingSince = growing(now) ? growingSince : now;
            grewAt = now;
        }
    }

    public void awaitRetry() {
        awaited++;
        ownAwaited++;
    }

    /** False if no call was shed that this could be a retry of, whatever its client says. */
    public boolean takeRetry() {
        if (awaited <= 0) {
            return false;
        }
        awaited--;
        ownAwaited--;
        return true;
    }

    public void started() {
        ownStarted++;
        shedShare.add(0);
    }

    public void shed(long now) {
        ownShed++;
        shedShare.add(1);
        shedAt = now;
    }

    /** A call ended, and is not expected again. */
    public void left() {
        ownUnserved--;
        unserved--;
    }

    public PoolReport.Totals totals() {
        return new PoolReport.Totals(ownUnserved, ownAwaited, ownStarted, ownShed);
    }

    /** Takes in what has happened at another replica. */
    public void add(PoolReport.Totals more, long now) {
        unserved += more.unserved();
        awaited += more.awaited();
        startedElsewhere = unheardOf(now) + (double) more.started();
        heardAt = now;
        long calls = more.started() + more.shed();
        if (calls > 0) {
            shedShare.add((double) more.shed() / calls, calls);
        }
        shedAt = more.shed() > 0 ? now : shedAt;
    }

    /** A burst that is over at once is no flood, however large. */
    public boolean flooding(int waiting, long now) {
        return growing(now)
                && (now - shedAt < Horizon.RECENT_NANOS
                        || (waiting >= LONG_QUEUE && grewAt - growingSince > Horizon.PRESENT_NANOS));
    }

    public boolean shedding(long now) {
        return now - shedAt < Horizon.PRESENT_NANOS;
    }

    /** Whether so many calls are shed that one that was passed over seldom starts. */
    public boolean lasting() {
        return shedShare.settled() && shedShare.value() > LASTING_SHARE;
    }

    /** About as many calls as may have ended at other replicas without the news having come. */
    private double unheardOf(long now) {
        return startedElsewhere == 0 ? 0 : startedElsewhere * Math.exp((heardAt - now) / NEWS_NANOS);
    }

    private boolean growing(long now) {
        return now - grewAt < Horizon.PRESENT_NANOS;
    }
}
