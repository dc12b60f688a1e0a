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
final class Lane<E> {
    final Misses misses = new Misses();

    private final Priority priority;
    private final Map<String, Share<E>> shares = new HashMap<>();
    // Both hold the tenants that have a call waiting.
    private final TreeSet<Share<E>> byService = new TreeSet<>(
            Comparator.<Share<E>>comparingDouble(share -> share.service).thenComparingLong(share -> share.place));
    private final TreeSet<Share<E>> byBulk =
            new TreeSet<>(Comparator.<Share<E>>comparingDouble(share -> share.bulk / share.weight)
                    .thenComparing(share -> share.tenant));

    private double lastServed;
    private int size;

    Lane(Priority priority) {
        this.priority = priority;
    }

    int size() {
        return size;
    }

    Iterable<Share<E>> backlogged() {
        return byService;
    }

    Share<E> neediest() {
        return byService.first();
    }

    Share<E> heaviest() {
        return byBulk.last();
    }

    /** A tenant that had nothing waiting is lifted to the others, so that it cannot save up a claim. */
    Share<E> open(Job job) {
        Share<E> share = shares.computeIfAbsent(job.tenant(), tenant -> new Share<>(tenant, priority));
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

    void close(Share<E> share) {
        if (--share.calls == 0) {
            shares.remove(share.tenant);
        }
    }

    void count(Share<E> share, boolean missed) {
        misses.count(missed);
        share.misses.count(missed);
    }

    void started(Share<E> share) {
        lastServed = Math.max(lastServed, share.service);
    }

    void charge(Share<E> share, double tokens) {
        boolean listed = !share.waiting.isEmpty() && byService.remove(share);
        share.service += tokens / share.weight;
        if (listed) {
            byService.add(share);
        }
    }

    void add(Share<E> share, Entry<E> entry, long bulk, long now) {
        if (share.waiting.isEmpty()) {
            share.backlogBegan(now);
            // A crowd of tenants with one call each is a standing queue too, and is served newest first.
            share.place = misses.lasting() && priority != Priority.BATCH ? -entry.sequence : entry.sequence;
            byService.add(share);
        }
        byBulk.remove(share);
        share.waiting.add(entry);
        share.bulk += bulk;
        byBulk.add(share);
        size++;
    }

    boolean remove(Share<E> share, Entry<E> entry, long bulk) {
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
