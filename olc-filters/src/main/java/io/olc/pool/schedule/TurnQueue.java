package io.olc.pool.schedule;

import io.olc.adaptive.RecentMean;
import io.olc.model.Priority;
import io.olc.model.settings.Mode;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.cache.CacheModel;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Conversations that wait for a place in a prefix cache. When more of them pass through a cache than it holds, each evicts
 * the next, and every turn is read anew. So those that fit run on, and another starts only in the place of one that has
 * paused for longer than the swap would cost, or when it can wait no longer.
 */
final class TurnQueue<E> {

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
    /** Among equals {@link Collections#min} takes the first, which is the oldest. */
    private final Comparator<ScheduledCall<E>> inOrder = Comparator.<ScheduledCall<E>, Priority>comparing(
                    ScheduledCall::priority)
            .thenComparingDouble(call -> call.tenant().service);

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
        enforced = mode == Mode.ENFORCE && config.concurrency() instanceof QueueConfig.Adaptive;
    }

    int size() {
        return waiting.size();
    }

    /** Finds out whether the call continues a conversation, and where that is cached. True if it has to wait here. */
    boolean hold(ScheduledCall<E> call, long now) {
        if (call.job.inputTokens() < CacheModel.LONG_TOKENS) {
            return false;
        }
        double mostKept = WARM;
        for (EndpointState<E> state : balancer.endpointStates()) {
            CacheModel.Match match = state.match(call);
            call.conversation |= match.continued() != null;

            if (state.healthy && match.keptShare() > mostKept) {
                mostKept = match.keptShare();
                call.home = state;
                call.warm = true;
            }
        }
        if (!call.conversation
                || call.priority() == Priority.INTERACTIVE
                || !takesTurns()
                || waiting.size() >= MAX_CALLS) {
            return false;
        }
        conversationTokens.add(call.job.inputTokens());
        coldShare.add(call.warm ? 0 : 1);
        boolean goes = call.home != null
                ? !mustYield(call, call.home)
                : waiting.isEmpty() && (grant(call, false, now) || coldShare.value() < THRASHING);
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
        boolean takesTurns = takesTurns();
        waiting.stream()
                .filter(call -> !takesTurns || now - dueAt(call) >= 0)
                .toList()
                .forEach(this::release);
        while (!waiting.isEmpty()) {
            ScheduledCall<E> urgent = urgent(now);
            ScheduledCall<E> next = urgent == null ? Collections.min(waiting, inOrder) : urgent;
            if (!grant(next, urgent != null, now)) {
                return;
            }
            release(next);
        }
    }

    private void release(ScheduledCall<E> call) {
        remove(call);
        release.accept(call);
    }

    /** Only while every endpoint in use has a cache that works as modelled. */
    private boolean takesTurns() {
        List<EndpointState<E>> healthy = healthy();
        return enforced
                && !healthy.isEmpty()
                && healthy.stream().allMatch(state -> state.cache.capacity().trusted());
    }

    private List<EndpointState<E>> healthy() {
        return balancer.endpointStates().stream().filter(state -> state.healthy).toList();
    }

    /** The call that is due first, if reading all of them one after another must begin now for each to be in time. */
    private @Nullable ScheduledCall<E> urgent(long now) {
        double tokensPerNano = 0;
        double tokens = 0;
        for (EndpointState<E> state : healthy()) {
            tokensPerNano += 1 / state.unanswered.nanosPerToken();
            tokens += state.unanswered.tokens(Priority.BATCH);
        }
        List<ScheduledCall<E>> byDeadline = waiting.stream()
                .sorted(Comparator.comparingLong(call -> dueAt(call) - now))
                .toList();
        for (ScheduledCall<E> call : byDeadline) {
            // One prompt is read by one endpoint, however many there are.
            double nanos = (tokens + (double) call.job.inputTokens() * healthy().size()) / tokensPerNano;
            if (nanos > dueAt(call) - now) {
                return byDeadline.get(0);
            }
            tokens += call.job.inputTokens();
        }
        return null;
    }

    private long dueAt(ScheduledCall<E> call) {
        return call.submittedAt
                + (long) (DUE * config.longestWait(call.priority()).toNanos());
    }

    /** A conversation gives up its place to a higher priority, or to a tenant that is a cache's worth of service behind. */
    private boolean mustYield(ScheduledCall<E> call, EndpointState<E> home) {
        if (waiting.isEmpty()) {
            return false;
        }
        ScheduledCall<E> next = Collections.min(waiting, inOrder);
        double lead = (call.tenant().service - next.tenant().service) * call.tenant().weight;
        return next.outranks(call)
                || (!call.outranks(next) && lead > home.cache.capacity().stated());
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
        return KEEP * state.running.size() * conversationTokens.value() * state.unanswered.nanosPerToken();
    }
}
