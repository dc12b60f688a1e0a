package io.olc.pool.schedule;

import io.olc.adaptive.RecentMean;
import io.olc.model.Priority;
import io.olc.pool.schedule.estimate.Horizon;
import io.olc.pool.schedule.estimate.QueueGrowth;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.TreeSet;

/** One tenant's account and waiting calls, within a priority. */
final class TenantQueue<E> {
    final String name;
    final Priority priority;
    final TreeSet<ScheduledCall<E>> waiting = new TreeSet<>(Comparator.comparingLong(call -> call.sequence));
    /** Those of them that have their turn in a cache, and may lose it while they wait. */
    final Set<ScheduledCall<E>> inTurn = new LinkedHashSet<>();

    final QueueGrowth growth;
    double weight = 1;
    /** Input and twice the output, divided by the weight. */
    double service;
    /** Decides between tenants of equal service. */
    long place;

    /** What has been taken off its service, as when a call failed. */
    double refunded;

    // This replica's part.
    double ownCharged;
    double ownRefunded;

    /** Its calls in other replicas' queues, and those that wait for a turn there. */
    int waitingElsewhere;

    int waitingForTurnElsewhere;
    int calls;
    int waitingForTurn;
    /** How much of the queue's bounds its waiting calls take. */
    long bulk;
    /** Whether a call has started since its queue was last empty. */
    boolean moved;

    private RecentMean startGapNanos = new RecentMean();
    private long lastStartAt;

    TenantQueue(String name, Priority priority, long now) {
        this.name = name;
        this.priority = priority;
        growth = new QueueGrowth(now);
    }

    /**
     * Oldest first under a standing queue would make every call late, so then the newest goes, until the oldest has waited
     * long. Batch calls are in no hurry.
     */
    ScheduledCall<E> next(double standingNanos, long now) {
        ScheduledCall<E> oldest = waiting.first();
        long waited = now - oldest.queuedAt;
        if (waited > Horizon.RECENT_NANOS && !flooding(now)) {
            return oldest;
        }
        if (!inTurn.isEmpty()) {
            return inTurn.iterator().next();
        }
        return (growth.lasting() || waited > standingNanos) && priority != Priority.BATCH ? waiting.last() : oldest;
    }

    boolean flooding(long now) {
        return growth.flooding(waiting.size() + waitingElsewhere, now);
    }

    boolean queuesNowhere() {
        return waiting.isEmpty() && waitingElsewhere == 0;
    }

    void backlogBegan(long now) {
        lastStartAt = now;
        moved = false;
        startGapNanos = new RecentMean();
    }

    void served(long now) {
        startGapNanos.add(now - lastStartAt);
        lastStartAt = now;
        moved = true;
    }

    /** How long its waiting calls will take to start at the pace of this backlog; 0 while that is unknown. */
    double drainNanos() {
        return startGapNanos.settled() ? waiting.size() * startGapNanos.value() : 0;
    }
}
