package io.olc.pool.schedule;

import static java.util.Objects.requireNonNull;

import io.olc.adaptive.RecentMean;
import io.olc.model.Priority;
import io.olc.model.settings.Mode;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.cache.CacheModel;
import io.olc.pool.schedule.estimate.Horizon;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Conversations that wait for a place in a prefix cache. When more of them pass through a cache than it holds, each evicts
 * the next, and every turn is read anew. So those that fit run on, and another starts only in the place of one that has
 * paused for longer than the swap would cost, or when it can wait no longer.
 */
final class TurnQueue<E> {
    /** @param call null if it waits at another replica, which is left to start it */
    record Waiter<E>(
            TenantQueue<E> tenant,
            long inputTokens,
            long since,
            @Nullable ScheduledCall<E> call) {}

    /** A swap stalls each running call while the prompt is read. A place is kept for this multiple of that loss. */
    private static final double KEEP = 2;
    /** A conversation has its place while more than this share of it is cached. */
    private static final double WARM = 0.5;
    /** Turn-taking begins once this share of conversations return to find themselves evicted. */
    private static final double THRASHING = 0.4;
    /** A call should have its first token by this share of its longest wait. */
    private static final double DUE = 0.93;

    private static final int MAX_CALLS = 2_000;

    private final Balancer<E> balancer;
    private final Consumer<ScheduledCall<E>> release;
    private final Set<ScheduledCall<E>> waiting = new LinkedHashSet<>();
    private final Comparator<Waiter<E>> inOrder = Comparator.<Waiter<E>, Priority>comparing(
                    waiter -> waiter.tenant.priority)
            .thenComparingDouble(waiter -> waiter.tenant.service)
            .thenComparingLong(Waiter::since);
    private List<Waiter<E>> elsewhere = List.of();

    private final RecentMean conversationTokens = new RecentMean();
    private final RecentMean coldShare = new RecentMean();
    private QueueConfig config = QueueConfig.DEFAULT;
    private boolean enforced;

    /** @param release takes a call that has left this queue on to the pool's */
    TurnQueue(Balancer<E> balancer, Consumer<ScheduledCall<E>> release) {
        this.balancer = balancer;
        this.release = release;
    }

    void configure(QueueConfig config, Mode mode) {
        this.config = config;
        enforced = config.adapts(mode);
    }

    int size() {
        return waiting.size();
    }

    Collection<ScheduledCall<E>> own() {
        return waiting;
    }

    void waitElsewhere(List<Waiter<E>> waiters) {
        elsewhere = waiters;
    }

    /** The oldest first. One that has been given a place is listed until it is sent, and so in the others' models. */
    Stream<Waiter<E>> waiters() {
        Stream<ScheduledCall<E>> granted = balancer.endpointStates().stream()
                .filter(this::awaitsGrantee)
                .map(state -> requireNonNull(state.grantee));
        return Stream.concat(granted, waiting.stream()).map(TurnQueue::waiter);
    }

    private static <E> Waiter<E> waiter(ScheduledCall<E> call) {
        return new Waiter<>(call.tenant(), call.job.inputTokens(), call.submittedAt, call);
    }

    private List<Waiter<E>> everywhere() {
        return Stream.concat(waiting.stream().map(TurnQueue::waiter), elsewhere.stream())
                .toList();
    }

    /** Finds out whether the call continues a conversation, and where that is cached. True if it has to wait here. */
    boolean hold(ScheduledCall<E> call, long now) {
        // One that only some endpoints can serve would hold up the turns at the others.
        if (call.job.inputTokens() < CacheModel.LONG_TOKENS || balancer.restricts(call)) {
            return false;
        }
        double mostKept = WARM;
        for (EndpointState<E> state : balancer.endpointStates()) {
            CacheModel.Match match = state.match(call);
            if (!call.conversation
                    && match.continued() != null
                    && match.continued().claim()) {
                call.conversation = true;
                call.claimed = match.continued();
            }

            if (balancer.works(state) && match.keptShare() > mostKept) {
                mostKept = match.keptShare();
                call.home = state;
                call.warm = true;
            }
        }
        if (!call.conversation
                || call.priority() == Priority.INTERACTIVE
                || !takesTurns(now)
                || waiting.size() >= MAX_CALLS) {
            return false;
        }
        conversationTokens.add(call.job.inputTokens());
        coldShare.add(call.warm ? 0 : 1);
        boolean goes = call.home != null
                ? !mustYield(call, call.home)
                : waiting.isEmpty()
                        && elsewhere.isEmpty()
                        && (grant(call, false, now) || coldShare.value() < THRASHING);
        call.inTurn = true;
        if (!goes) {
            add(call);
        }
        return !goes;
    }

    /** Whether a call was cached when it had its turn, and has been evicted since. */
    boolean lostItsPlace(ScheduledCall<E> call) {
        return call.inTurn
                && call.warm
                && call.timesTakenBack == 0
                && call.home != null
                && call.home.match(call).keptShare() <= WARM;
    }

    void add(ScheduledCall<E> call) {
        call.home = null;
        call.warm = false;
        waiting.add(call);
        call.tenant().waitingForTurn++;
    }

    void remove(ScheduledCall<E> call) {
        if (waiting.remove(call)) {
            call.tenant().waitingForTurn--;
        }
    }

    /** Releases the calls whose turn it is, and those that can wait no longer. */
    void rotate(long now) {
        if (waiting.isEmpty()) {
            return;
        }
        boolean takesTurns = takesTurns(now);
        waiting.stream()
                .filter(call -> !takesTurns || now - dueAt(waiter(call)) >= 0)
                .toList()
                .forEach(this::release);
        while (!waiting.isEmpty()) {
            List<Waiter<E>> all = everywhere();
            Waiter<E> urgent = urgent(all, now);
            ScheduledCall<E> next = (urgent == null ? Collections.min(all, inOrder) : urgent).call;
            if (next == null || !grant(next, urgent != null, now)) {
                return;
            }
            release(next);
        }
    }

    private void release(ScheduledCall<E> call) {
        remove(call);
        release.accept(call);
    }

    /** Only while every endpoint in use has a cache that works as modelled, or is too new to tell. */
    private boolean takesTurns(long now) {
        List<EndpointState<E>> healthy = healthy();
        return enforced
                && healthy.stream().anyMatch(state -> state.cache.capacity().trusted())
                && healthy.stream()
                        .allMatch(state -> state.cache.capacity().trusted()
                                || (Double.isNaN(state.cache.capacity().stated())
                                        && now - state.since < Horizon.RECENT_NANOS));
    }

    private List<EndpointState<E>> healthy() {
        return balancer.endpointStates().stream().filter(balancer::works).toList();
    }

    /** The call that is due first, if reading all of them one after another must begin now for each to be in time. */
    private @Nullable Waiter<E> urgent(List<Waiter<E>> all, long now) {
        double tokensPerNano = 0;
        double tokens = 0;
        List<EndpointState<E>> endpoints = healthy();
        for (EndpointState<E> state : endpoints) {
            tokensPerNano += 1 / state.unanswered.nanosPerToken();
            tokens += state.unanswered.allTokens(Priority.BATCH);
        }
        List<Waiter<E>> byDeadline = all.stream()
                .sorted(Comparator.comparingLong(call -> dueAt(call) - now))
                .toList();
        for (Waiter<E> call : byDeadline) {
            // One prompt is read by one endpoint, however many there are.
            double nanos = (tokens + (double) call.inputTokens * endpoints.size()) / tokensPerNano;
            if (nanos > dueAt(call) - now) {
                return byDeadline.get(0);
            }
            tokens += call.inputTokens;
        }
        return null;
    }

    private long dueAt(Waiter<E> waiter) {
        return waiter.since
                + (long) (DUE * config.longestWait(waiter.tenant.priority).toNanos());
    }

    /** A conversation gives up its place to a higher priority, or to a tenant that is a cache's worth of service behind. */
    private boolean mustYield(ScheduledCall<E> call, EndpointState<E> home) {
        if (waiting.isEmpty() && elsewhere.isEmpty()) {
            return false;
        }
        TenantQueue<E> next = Collections.min(everywhere(), inOrder).tenant;
        double lead = (call.tenant().service - next.service) * call.tenant().weight;
        int rank = next.priority.compareTo(call.priority());
        return rank < 0 || (rank == 0 && lead > home.cache.capacity().stated());
    }

    /** Gives the call a place at an endpoint whose cache has one to spare or, if it is urgent, at any. */
    private boolean grant(ScheduledCall<E> call, boolean urgent, long now) {
        call.home = healthy().stream()
                .filter(state -> !awaitsGrantee(state))
                .filter(state -> urgent
                        || state.cache.idleNanosOfVictim(state.match(call), call.job.inputTokens(), now)
                                > keepNanos(state))
                .min(Comparator.comparingDouble(state -> Balancer.cost(call, state)))
                .orElse(null);
        if (call.home != null) {
            call.home.grantee = call;
        }
        return call.home != null;
    }

    /** The model does not have that call's prompt until it is sent. */
    private boolean awaitsGrantee(EndpointState<E> state) {
        return state.grantee != null && !state.grantee.ended && state.equals(state.grantee.home);
    }

    private double keepNanos(EndpointState<E> state) {
        return KEEP * state.calls() * conversationTokens.value() * state.unanswered.nanosPerToken();
    }
}
