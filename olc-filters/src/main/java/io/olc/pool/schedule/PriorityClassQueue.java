package io.olc.pool.schedule;

import io.olc.model.Priority;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;

/**
 * The calls of one priority. The tenant with the least weighted service goes next (Sheng et al., Fairness in Serving
 * Large Language Models, OSDI 2024).
 */
final class PriorityClassQueue<E> {
    final ShedRate shedRate = new ShedRate();

    private final Priority priority;
    private final Map<String, TenantQueue<E>> shares = new HashMap<>();
    // Both hold the tenants that have a call waiting.
    private final TreeSet<TenantQueue<E>> byService = new TreeSet<>(
            Comparator.<TenantQueue<E>>comparingDouble(share -> share.service).thenComparingLong(share -> share.place));
    private final TreeSet<TenantQueue<E>> byBulk =
            new TreeSet<>(Comparator.<TenantQueue<E>>comparingDouble(share -> share.bulk / share.weight)
                    .thenComparing(share -> share.tenant));

    private double lastServed;
    private int size;

    PriorityClassQueue(Priority priority) {
        this.priority = priority;
    }

    int size() {
        return size;
    }

    Iterable<TenantQueue<E>> backlogged() {
        return byService;
    }

    TenantQueue<E> neediest() {
        return byService.first();
    }

    TenantQueue<E> heaviest() {
        return byBulk.last();
    }

    /** A tenant that had nothing waiting is lifted to the others, so that it cannot save up a claim. */
    TenantQueue<E> open(Job job) {
        TenantQueue<E> share = shares.computeIfAbsent(job.tenant(), tenant -> new TenantQueue<>(tenant, priority));
        if (share.waiting.isEmpty()) {
            share.weight = job.weight();
            share.service = Math.max(share.service, size == 0 ? lastServed : neediest().service);
        } else if (share.weight != job.weight()) {
            byBulk.remove(share);
            share.weight = job.weight();
            byBulk.add(share);
        }
        share.calls++;
        return share;
    }

    void close(TenantQueue<E> share) {
        if (--share.calls == 0) {
            shares.remove(share.tenant);
        }
    }

    void count(TenantQueue<E> share, boolean missed) {
        shedRate.count(missed);
        share.shedRate.count(missed);
    }

    void started(TenantQueue<E> share) {
        lastServed = Math.max(lastServed, share.service);
    }

    void charge(TenantQueue<E> share, double tokens) {
        boolean listed = !share.waiting.isEmpty() && byService.remove(share);
        share.service += tokens / share.weight;
        if (listed) {
            byService.add(share);
        }
    }

    void add(TenantQueue<E> share, ScheduledCall<E> entry, long bulk, long now) {
        if (share.waiting.isEmpty()) {
            share.backlogBegan(now);
            // A crowd of tenants with one call each is a standing queue too, and is served newest first.
            share.place = shedRate.lasting() && priority != Priority.BATCH ? -entry.sequence : entry.sequence;
            byService.add(share);
        }
        byBulk.remove(share);
        share.waiting.add(entry);
        share.bulk += bulk;
        byBulk.add(share);
        size++;
    }

    boolean remove(TenantQueue<E> share, ScheduledCall<E> entry, long bulk) {
        if (!share.waiting.remove(entry)) {
            return false;
        }
        byBulk.remove(share);
        share.bulk -= bulk;
        if (share.waiting.isEmpty()) {
            byService.remove(share);
        } else {
            byBulk.add(share);
        }
        size--;
        return true;
    }
}
