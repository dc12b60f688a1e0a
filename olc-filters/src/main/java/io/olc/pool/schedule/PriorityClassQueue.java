package io.olc.pool.schedule;

import io.olc.model.Priority;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;

/**
 * The calls of one priority. The tenant with the least weighted service goes next (Sheng et al., Fairness in Serving
 * Large Language Models, OSDI 2024).
 */
final class PriorityClassQueue<E> {
    private static final int MAX_RESTING = 1_000;

    final QueueGrowth growth;

    private final Priority priority;
    private final Map<String, TenantQueue<E>> active = new HashMap<>();
    /** Tenants with no call now, oldest first. They keep their debt, so that one huge call at a time gains nothing. */
    private final Map<String, TenantQueue<E>> resting = new LinkedHashMap<>();
    // Both hold the tenants that have a call waiting.
    private final TreeSet<TenantQueue<E>> byService =
            new TreeSet<>(Comparator.<TenantQueue<E>>comparingDouble(tenant -> tenant.service)
                    .thenComparingLong(tenant -> tenant.place));
    private final TreeSet<TenantQueue<E>> byBulk =
            new TreeSet<>(Comparator.<TenantQueue<E>>comparingDouble(tenant -> tenant.bulk / tenant.weight)
                    .thenComparing(tenant -> tenant.name));
    private double lastServed;
    private int size;

    PriorityClassQueue(Priority priority, long now) {
        this.priority = priority;
        growth = new QueueGrowth(now);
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
    TenantQueue<E> open(Job job, long now) {
        TenantQueue<E> tenant = active.computeIfAbsent(
                job.tenant(),
                name -> Objects.requireNonNullElseGet(
                        resting.remove(name), () -> new TenantQueue<>(name, priority, now)));
        if (tenant.waiting.isEmpty()) {
            tenant.weight = job.weight();
            if (tenant.waitingForTurn == 0) {
                tenant.service = Math.max(tenant.service, size == 0 ? lastServed : neediest().service);
            }
        } else if (tenant.weight != job.weight()) {
            byBulk.remove(tenant);
            tenant.weight = job.weight();
            byBulk.add(tenant);
        }
        tenant.calls++;
        if (!job.retry()) {
            growth.arrived(size == 0, now);
            tenant.growth.arrived(tenant.waiting.isEmpty(), now);
        }
        return tenant;
    }

    void close(TenantQueue<E> tenant, boolean shed, long now) {
        if (shed) {
            growth.shed(now);
            tenant.growth.shed(now);
        } else {
            growth.left();
            tenant.growth.left();
        }
        if (--tenant.calls == 0) {
            active.remove(tenant.name);
            resting.put(tenant.name, tenant);
            if (resting.size() > MAX_RESTING) {
                resting.remove(resting.keySet().iterator().next());
            }
        }
    }

    void started(TenantQueue<E> tenant) {
        growth.started();
        tenant.growth.started();
        lastServed = Math.max(lastServed, tenant.service);
    }

    /** A flood can also come from many tenants with a call each, none of which has a queue that moves. */
    boolean flooding(TenantQueue<E> tenant, long now) {
        return tenant.growth.flooding(tenant.waiting.size(), now) || (!tenant.moved && growth.flooding(size, now));
    }

    void charge(TenantQueue<E> tenant, double tokens) {
        boolean listed = !tenant.waiting.isEmpty() && byService.remove(tenant);
        tenant.service += tokens / tenant.weight;
        if (listed) {
            byService.add(tenant);
        }
    }

    void add(TenantQueue<E> tenant, ScheduledCall<E> call, long bulk, long now) {
        if (tenant.waiting.isEmpty()) {
            tenant.backlogBegan(now);
            // A crowd of tenants with one call each is a standing queue too, and is served newest first.
            tenant.place = growth.lasting() && priority != Priority.BATCH ? -call.sequence : call.sequence;
            byService.add(tenant);
        }
        byBulk.remove(tenant);
        tenant.waiting.add(call);
        if (call.inTurn) {
            tenant.inTurn.add(call);
        }
        tenant.bulk += bulk;
        byBulk.add(tenant);
        size++;
    }

    boolean remove(TenantQueue<E> tenant, ScheduledCall<E> call, long bulk) {
        if (!tenant.waiting.remove(call)) {
            return false;
        }
        byBulk.remove(tenant);
        tenant.inTurn.remove(call);
        tenant.bulk -= bulk;
        if (tenant.waiting.isEmpty()) {
            byService.remove(tenant);
        } else {
            byBulk.add(tenant);
        }
        size--;
        return true;
    }
}
