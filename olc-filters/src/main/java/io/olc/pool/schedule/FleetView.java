package io.olc.pool.schedule;

import static java.util.Objects.requireNonNull;

import io.olc.model.Priority;
import io.olc.model.settings.Mode;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.fleet.Peers;
import io.olc.pool.fleet.PoolReport;
import io.olc.pool.place.PoolDemand;
import io.olc.pool.schedule.estimate.Horizon;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Reports one scheduler's state to the other replicas, and adds theirs to its queues and endpoints, which then decide as
 * they do alone. What a silent replica has told is dropped, so a replica that is cut off just schedules its own calls.
 */
final class FleetView<E> {
    private static final List<Priority> PRIORITIES = List.of(Priority.values());
    /** Slots change hands only in an exchange, so while calls wait for them, exchanges are this much more frequent. */
    private static final int HURRY = 4;

    private record TenantKey(Priority priority, String name) {}

    private final FairQueue<E> queue;
    private final TurnQueue<E> turns;
    private final Balancer<E> balancer;
    private final BiConsumer<Priority, EndpointState<E>> onBlocked;
    private final PoolDemand demand;
    private final Peers peers = new Peers();
    private List<TenantQueue<E>> reportedTenants = List.of();
    /** 0 unless a fixed {@code concurrency} is enforced. */
    private int fixedSlots;

    /** Calls that may not wait for a slot are never seen waiting, so they count as ready for a while. */
    private int shedAtOnce;

    private long shedAtOnceAt;
    private long sequence;
    private long reportedAt;

    private long startedElsewhereAt;

    /** @param onBlocked hears that another replica's call of this priority is stuck at an endpoint */
    FleetView(
            FairQueue<E> queue,
            TurnQueue<E> turns,
            Balancer<E> balancer,
            PoolDemand demand,
            BiConsumer<Priority, EndpointState<E>> onBlocked,
            long now) {
        this.queue = queue;
        this.turns = turns;
        this.balancer = balancer;
        this.demand = demand;
        this.onBlocked = onBlocked;
        reportedAt = startedElsewhereAt = now - Horizon.RECENT_NANOS;
        // A pool that a reload has made anew must not repeat its predecessor's last number.
        sequence = now;
    }

    void configure(QueueConfig config, Mode mode, long now) {
        fixedSlots = config.enforced(mode) instanceof QueueConfig.Fixed fixed ? fixed.calls() : 0;
        share(now);
    }

    void join(int replicas, long now) {
        peers.join(replicas, now);
        share(now);
    }

    long startedElsewhereAt() {
        return startedElsewhereAt;
    }

    boolean reportDue(long now) {
        long period = peers.periodNanos() / (fixedSlots > 0 && anyoneQueues() ? HURRY : 1);
        return now - reportedAt > period - PoolScheduler.TICK.toNanos() / 2;
    }

    void noteShedAtOnce(long now) {
        shedAtOnce = Math.min(FairQueue.MAX_CALLS, shedAtOnce + 1);
        shedAtOnceAt = now;
    }

    /**
     * How many of the calls that are queued, or were just shed, would start if they had a slot.
     *
     * @param mayGo whether the next call stands back for none elsewhere
     */
    int ready(Predicate<ScheduledCall<E>> mayGo, long now) {
        ScheduledCall<E> owed = queue.owed(now);
        ScheduledCall<E> next = queue.next(now);
        shedAtOnce = now - shedAtOnceAt > Horizon.PRESENT_NANOS ? 0 : shedAtOnce;
        return shedAtOnce + (next != null && mayGo.test(next) ? queue.size(next.priority()) : owed == null ? 0 : 1);
    }

    /**
     * @param ready the calls that would start if they had a slot
     * @param waiting all of this replica's calls that wait, for whatever reason
     * @param passedOver whether all that are queued wait for some of the endpoints only
     */
    PoolReport report(int ready, int waiting, boolean passedOver, long now) {
        // A replica that can reach no endpoint must not keep the others from them.
        boolean able = balancer.endpointStates().stream().anyMatch(state -> state.healthy);
        List<PoolReport.OfPriority> priorities = PRIORITIES.stream()
                .map(priority -> queue.classQueue(priority).report(able && !passedOver))
                .toList();
        PRIORITIES.forEach(priority -> queue.classQueue(priority)
                .setLeeway(
                        peers.current().isEmpty() ? 0 : Math.exp((double) (reportedAt - now) / peers.silenceNanos())));
        reportedAt = now;

        Map<String, PoolReport.OfEndpoint> endpoints = new HashMap<>();
        for (EndpointState<E> state : balancer.endpointStates()) {
            endpoints.put(
                    state.name(),
                    new PoolReport.OfEndpoint(
                            PRIORITIES.stream()
                                    .map(priority ->
                                            state.law.headroom(priority).own())
                                    .toList(),
                            PRIORITIES.stream().map(state.unanswered::tokens).toList(),
                            state.unanswered.answeredTokens(),
                            PRIORITIES.stream()
                                    .map(priority -> state.blocked.getOrDefault(priority, 0L))
                                    .toList(),
                            state.lease.claim(
                                    fixedSlots,
                                    state.occupancy.calls(),
                                    state.healthy || !able ? ready : 0,
                                    peers.claimsOn(state.name()),
                                    now),
                            state.sharedPrompts.report(peers.silenceNanos(), now)));
        }
        share(now);
        List<PoolReport.Waiter> waiters = turns.waiters()
                .limit(able ? PoolReport.MOST_ROWS : 0)
                .map(waiter -> new PoolReport.Waiter(
                        waiter.tenant().priority, waiter.tenant().name, waiter.inputTokens(), now - waiter.since()))
                .toList();
        return new PoolReport(
                ++sequence,
                able && ready > 0,
                priorities,
                tenants(able && !passedOver, !waiters.isEmpty()),
                waiters,
                endpoints,
                demand.report(waiting));
    }

    /** @param reports as read in the same step as the last {@link #report} was written */
    void hear(Map<String, PoolReport> reports, long now) {
        List<Peers.News> news = peers.hear(reports, now);
        news.forEach(each -> addTotals(each, now));
        // Only now, since one replica's figure may include what another has just told of.
        for (Peers.News each : news) {
            for (PoolReport.OfTenant row : each.report().tenants()) {
                PriorityClassQueue<E> classQueue = queue.classQueue(row.priority());
                classQueue.merge(classQueue.account(row.name(), now), row.service());
            }
        }
        if (peers.allAmong(reports)) {
            balancer.endpointStates().forEach(state -> state.lease.confirm(fixedSlots, peers.claimsOn(state.name())));
        }
        peers.refresh(now);
        follow(now);
        share(now);
    }

    void tick(long now) {
        if (peers.joined()) {
            if (peers.refresh(now)) {
                follow(now);
            }
            share(now);
        }
    }

    /** Gives each endpoint, a new one too, its part of the slots. */
    void share(long now) {
        for (EndpointState<E> state : balancer.endpointStates()) {
            state.sharedPrompts.share(peers.joined());
            state.slots = !peers.joined()
                    ? Integer.MAX_VALUE
                    : peers.cutOff(now) ? state.lease.fallBack(fixedSlots, peers.replicas()) : state.lease.slots();
        }
    }

    int waitingElsewhere() {
        return peers.current().values().stream()
                .map(PoolReport::traffic)
                .mapToInt(traffic -> traffic == null ? 0 : traffic.waiting())
                .sum();
    }

    boolean anyoneQueues() {
        return !queue.isEmpty()
                || PRIORITIES.stream()
                        .anyMatch(priority -> queue.classQueue(priority).sizeElsewhere() > 0);
    }

    /** Those with calls, the waiting first, and then those that were listed before, whose totals may have moved since. */
    private List<PoolReport.OfTenant> tenants(boolean able, boolean turnsHere) {
        boolean contended = anyoneQueues()
                || turnsHere
                || peers.current().values().stream()
                        .anyMatch(report -> !report.turns().isEmpty());
        List<TenantQueue<E>> tenants = !contended
                ? List.of()
                : Stream.concat(
                                PRIORITIES.stream()
                                        .flatMap(priority ->
                                                queue.classQueue(priority).foremost(PoolReport.MOST_ROWS)),
                                reportedTenants.stream())
                        .distinct()
                        .limit(PoolReport.MOST_ROWS)
                        .toList();
        reportedTenants = tenants;
        return tenants.stream()
                .map(tenant -> new PoolReport.OfTenant(
                        tenant.priority,
                        tenant.name,
                        new PoolReport.Service(tenant.service + tenant.refunded, tenant.refunded),
                        new PoolReport.Service(tenant.ownCharged, tenant.ownRefunded),
                        able ? tenant.waiting.size() : 0,
                        tenant.growth.totals()))
                .toList();
    }

    private void addTotals(Peers.News news, long now) {
        PoolReport before = news.before();
        PoolReport report = news.report();
        for (int rank = 0; rank < PRIORITIES.size(); rank++) {
            Priority priority = PRIORITIES.get(rank);
            PoolReport.OfPriority row = report.priorities().get(rank);
            queue.classQueue(priority)
                    .hear(before == null ? null : before.priorities().get(rank), row, now);
            long tokens = before == null
                    ? 0
                    : row.startedTokens() - before.priorities().get(rank).startedTokens();
            if (tokens > 0) {
                queue.earn(priority, (double) tokens);

                startedElsewhereAt = now;
                balancer.endpointStates()
                        .forEach(state -> PRIORITIES.forEach(
                                other -> state.law.headroom(other).startedElsewhere(priority, now)));
            }
        }
        if (before != null) {
            addTenants(before, report, now);
            if (before.traffic() != null && report.traffic() != null) {
                demand.hear(before.traffic(), report.traffic());
            }
        }
        for (EndpointState<E> state : balancer.endpointStates()) {
            PoolReport.OfEndpoint row = report.endpoints().get(state.name());
            PoolReport.OfEndpoint earlier =
                    before == null ? null : before.endpoints().get(state.name());
            if (row != null) {
                state.sharedPrompts.hear(news.replica(), row.prompts(), now);
                if (earlier != null && row.answeredTokens() > earlier.answeredTokens()) {
                    state.unanswered.turn(row.answeredTokens() - earlier.answeredTokens(), now);
                }
                IntStream.range(0, earlier == null ? 0 : PRIORITIES.size())
                        .filter(rank -> row.blocked().get(rank)
                                > requireNonNull(earlier).blocked().get(rank))
                        .findFirst()
                        .ifPresent(rank -> onBlocked.accept(PRIORITIES.get(rank), state));
            }
        }
    }

    private static boolean sends(PoolReport report, EndpointState<?> state) {
        PoolReport.OfEndpoint row = report.endpoints().get(state.name());
        return row != null && (report.ready() || row.unansweredTokens().get(Priority.BATCH.rank()) > 0);
    }

    private void addTenants(PoolReport before, PoolReport report, long now) {
        Map<TenantKey, PoolReport.OfTenant> earlier = new HashMap<>();
        before.tenants().forEach(row -> earlier.put(new TenantKey(row.priority(), row.name()), row));
        for (PoolReport.OfTenant row : report.tenants()) {
            PoolReport.OfTenant was = earlier.get(new TenantKey(row.priority(), row.name()));
            if (was != null) {
                PriorityClassQueue<E> classQueue = queue.classQueue(row.priority());
                TenantQueue<E> tenant = classQueue.account(row.name(), now);
                // Its totals start afresh if that replica has forgotten the tenant in between.
                classQueue.addService(
                        tenant,
                        Math.max(0, row.own().charged() - was.own().charged()),
                        Math.max(0, row.own().refunded() - was.own().refunded()));
                tenant.growth.add(row.totals().minus(was.totals()), now);
            }
        }
    }

    /** Takes over who waits and runs elsewhere. */
    private void follow(long now) {
        Collection<PoolReport> reports = peers.current().values();
        for (int i = 0; i < PRIORITIES.size(); i++) {
            int rank = i;
            queue.classQueue(PRIORITIES.get(rank))
                    .resetElsewhere(reports.stream()
                            .mapToInt(report -> report.priorities().get(rank).waiting())
                            .sum());
        }
        var waiters = new ArrayList<TurnQueue.Waiter<E>>();
        peers.current().forEach((replica, report) -> {
            report.tenants().stream()
                    .filter(row -> row.waiting() > 0)
                    .forEach(row -> queue.classQueue(row.priority()).waitsElsewhere(row.name(), row.waiting(), 0, now));
            for (PoolReport.Waiter row : report.turns()) {
                TenantQueue<E> tenant = queue.classQueue(row.priority()).waitsElsewhere(row.tenant(), 0, 1, now);
                waiters.add(new TurnQueue.Waiter<>(
                        tenant, row.inputTokens(), peers.heardAt(replica) - row.waitedNanos(), null));
            }
        });
        turns.waitElsewhere(waiters);
        for (EndpointState<E> state : balancer.endpointStates()) {
            int[] running = new int[PRIORITIES.size()];
            long[] unanswered = new long[PRIORITIES.size()];
            for (PoolReport report : reports) {
                PoolReport.OfEndpoint row = report.endpoints().get(state.name());
                if (row != null) {
                    Arrays.setAll(running, rank -> running[rank] + row.running().get(rank));
                    Arrays.setAll(
                            unanswered,
                            rank -> unanswered[rank] + row.unansweredTokens().get(rank));
                }
            }
            state.runElsewhere(running, now);
            state.unanswered.waitElsewhere(unanswered, now);
            state.law.share(
                    1
                            + (int) reports.stream()
                                    .filter(report -> sends(report, state))
                                    .count(),
                    Arrays.stream(running).sum());
            state.sharedPrompts.retain(peers.current().keySet(), now);
        }
    }
}
