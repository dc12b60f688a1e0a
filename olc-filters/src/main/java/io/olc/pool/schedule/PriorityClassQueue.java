package io.olc.pool.schedule;

import io.olc.model.Priority;
import io.olc.pool.fleet.PoolReport;
import io.olc.pool.schedule.estimate.QueueGrowth;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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
    private long startedTokens;

    /** The tenants that wait at other replicas, for room or for a turn. */
    private final Set<TenantQueue<E>> elsewhere = new LinkedHashSet<>();

    private int sizeElsewhere;
    /** The service of the last moments, by which tenants at different replicas may differ, since news of them is that old. */
    private double leeway;

    private double servedAtReport;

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
        TenantQueue<E> tenant = active.computeIfAbsent(job.tenant(), name -> wake(name, now));
        if (tenant.waiting.isEmpty()) {
            tenant.weight = job.weight();
            if (tenant.waitingElsewhere + tenant.waitingForTurn + tenant.waitingForTurnElsewhere == 0) {
                double least =
                        Math.min(size == 0 ? Double.POSITIVE_INFINITY : neediest().service, leastServiceElsewhere());
                tenant.service = Math.max(tenant.service, (Double.isInfinite(least) ? lastServed : least) - leeway);
            }
        } else if (tenant.weight != job.weight()) {
            byBulk.remove(tenant);
            tenant.weight = job.weight();
            byBulk.add(tenant);
        }
        tenant.calls++;
        if (job.retries() == 0 || !tenant.growth.takeRetry()) {
            growth.arrived(size + sizeElsewhere == 0, now);
            tenant.growth.arrived(tenant.queuesNowhere(), now);
        }
        return tenant;
    }

    void close(TenantQueue<E> tenant, Job job, boolean shed, long now) {
        if (shed) {
            growth.shed(now);
            tenant.growth.shed(now);
        }
        // A worker that gives an item up takes the next, which must not look like growth.
        if (!shed || job.likelyLastAttempt()) {
            growth.left();
            tenant.growth.left();
        } else {
            tenant.growth.awaitRetry();
        }
        if (--tenant.calls == 0) {
            active.remove(tenant.name);
            rest(tenant);
        }
    }

    /** @param tokens 0 for a turn that was owed */
    void started(TenantQueue<E> tenant, long tokens) {
        startedTokens += tokens;
        growth.started();
        tenant.growth.started();
        lastServed = Math.max(lastServed, tenant.service);
    }

    /** A flood can also come from many tenants with a call each, none of which has a queue that moves. */
    boolean flooding(TenantQueue<E> tenant, long now) {
        return tenant.flooding(now) || (!tenant.moved && growth.flooding(size + sizeElsewhere, now));
    }

    void charge(TenantQueue<E> tenant, double tokens) {
        double charged = Math.max(0, tokens) / tenant.weight;
        double refunded = Math.max(0, -tokens) / tenant.weight;
        tenant.ownCharged += charged;
        tenant.ownRefunded += refunded;
        addService(tenant, charged, refunded);
    }

    void addService(TenantQueue<E> tenant, double charged, double refunded) {
        tenant.refunded += refunded;
        setService(tenant, tenant.service + charged - refunded);
    }

    /** Takes over what another replica knows beyond this one, such as that the tenant was lifted. */
    void merge(TenantQueue<E> tenant, PoolReport.Service theirs) {
        addService(
                tenant,
                Math.max(0, theirs.charged() - tenant.service - tenant.refunded),
                Math.max(0, theirs.refunded() - tenant.refunded));
    }

    private void setService(TenantQueue<E> tenant, double service) {
        boolean listed = !tenant.waiting.isEmpty() && byService.remove(tenant);
        tenant.service = service;
        if (listed) {
            byService.add(tenant);
        }
    }

    int sizeElsewhere() {
        return sizeElsewhere;
    }

    /** Whether it is the turn of a tenant that waits at another replica. */
    boolean isAhead(TenantQueue<E> tenant) {
        return tenant.service > leastServiceElsewhere() + leeway;
    }

    /** @param kept how much of the leeway is left since the last report */
    void setLeeway(double kept) {
        leeway = kept == 0 ? 0 : leeway * kept + (lastServed - servedAtReport);
        servedAtReport = lastServed;
    }

    /** Of the tenants in other replicas' queues; infinite if there are none. */
    private double leastServiceElsewhere() {
        double least = Double.POSITIVE_INFINITY;
        for (TenantQueue<E> tenant : elsewhere) {
            least = tenant.waitingElsewhere > 0 ? Math.min(least, tenant.service) : least;
        }
        return least;
    }

    /** Some of the tenants with calls here, perhaps twice: first those whose turn is next. */
    Stream<TenantQueue<E>> foremost(int most) {
        return Stream.concat(
                byService.stream().limit(most), active.values().stream().limit(most));
    }

    /** Also of a tenant that has no call here. */
    TenantQueue<E> account(String name, long now) {
        TenantQueue<E> tenant = active.get(name);
        return tenant == null ? rest(wake(name, now)) : tenant;
    }

    PoolReport.OfPriority report(boolean able) {
        return new PoolReport.OfPriority(able ? size : 0, lastServed, startedTokens, growth.totals());
    }

    /** @param before null if that replica's service was counted apart until now, so that all start level */
    void hear(PoolReport.@Nullable OfPriority before, PoolReport.OfPriority report, long now) {
        lastServed = Math.max(lastServed, report.lastServed());
        if (before == null) {
            active.values().forEach(tenant -> setService(tenant, Math.max(tenant.service, lastServed)));
        } else {
            growth.add(report.totals().minus(before.totals()), now);
        }
    }

    /** Forgets who waits elsewhere, before {@link #waitsElsewhere} tells it anew. */
    void resetElsewhere(int waiting) {
        elsewhere.forEach(tenant -> tenant.waitingElsewhere = tenant.waitingForTurnElsewhere = 0);
        elsewhere.clear();
        sizeElsewhere = waiting;
    }

    TenantQueue<E> waitsElsewhere(String name, int queued, int forTurn, long now) {
        TenantQueue<E> tenant = account(name, now);
        tenant.waitingElsewhere += queued;
        tenant.waitingForTurnElsewhere += forTurn;
        elsewhere.add(tenant);
        return tenant;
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

    private TenantQueue<E> wake(String name, long now) {
        return Objects.requireNonNullElseGet(resting.remove(name), () -> new TenantQueue<>(name, priority, now));
    }

    private TenantQueue<E> rest(TenantQueue<E> tenant) {
        resting.put(tenant.name, tenant);
        if (resting.size() > MAX_RESTING) {
            resting.remove(resting.keySet().iterator().next());
        }
        return tenant;
    }
}
