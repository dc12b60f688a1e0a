package io.olc.pool.schedule;

import io.olc.model.Priority;
import java.util.Comparator;
import java.util.TreeSet;

/** One tenant's account within a priority. It lasts while the tenant has a call there, waiting or running. */
final class TenantQueue<E> {
    /** A queue that has stood this long is served newest first. */
    private static final double STANDING_NANOS = 500e6;

    // The pace of a shorter backlog says too little to refuse a call by.
    private static final int PACE_MIN_CALLS = 8;
    private static final double PACE_MIN_NANOS = 3e9;
    private static final double PACE_MEMORY_NANOS = 20e9;

    final String tenant;
    final Priority priority;
    final TreeSet<ScheduledCall<E>> waiting = new TreeSet<>(Comparator.comparingLong(entry -> entry.sequence));

    final ShedRate shedRate = new ShedRate();

    double weight = 1;
    /** Input and twice the output, divided by the weight. */
    double service;

    /** Decides between tenants of equal service. */
    long place;

    int calls;
    /** How much of the queue's bounds its waiting calls take. */
    long bulk;

    private long lastServedAt;
    private double backlogNanos;
    private double served;

    TenantQueue(String tenant, Priority priority) {
        this.tenant = tenant;
        this.priority = priority;
    }

    /** Oldest first under a standing queue would make every call late. Batch calls are in no hurry. */
    ScheduledCall<E> next(long now) {
        ScheduledCall<E> oldest = waiting.first();
        boolean standing = shedRate.lasting() || (double) (now - oldest.submittedAt) > STANDING_NANOS;
        return standing && priority != Priority.BATCH ? waiting.last() : oldest;
    }

    void backlogBegan(long now) {
        lastServedAt = now;
        backlogNanos = 0;
        served = 0;
    }

    void served(long now) {
        backlogNanos += (double) (now - lastServedAt);
        lastServedAt = now;
        served++;
        if (backlogNanos > PACE_MEMORY_NANOS && served > 2 * PACE_MIN_CALLS) {
            backlogNanos /= 2;
            served /= 2;
        }
    }

    /** How long its waiting calls will take to start at the pace of this backlog; 0 while that is unknown. */
    double drainNanos() {
        return served < PACE_MIN_CALLS || backlogNanos < PACE_MIN_NANOS ? 0 : waiting.size() * backlogNanos / served;
    }
}
