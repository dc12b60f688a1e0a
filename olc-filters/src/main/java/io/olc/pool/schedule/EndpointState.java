package io.olc.pool.schedule;

import static java.util.Objects.requireNonNull;

import io.olc.adaptive.RecentMean;
import io.olc.model.Priority;
import io.olc.model.Usage;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.cache.CacheModel;
import io.olc.pool.fleet.SharedPrompts;
import io.olc.pool.fleet.SlotLease;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One endpoint, the calls that this replica has there, and what it knows of the other replicas'. */
final class EndpointState<E> {
    final E endpoint;
    final Occupancy occupancy;
    final Set<ScheduledCall<E>> running = new LinkedHashSet<>();
    final UnansweredCalls<E> unanswered = new UnansweredCalls<>();
    final ControlLaw<E> law;
    final CacheModel cache = new CacheModel();
    final SharedPrompts sharedPrompts = new SharedPrompts(cache);
    final SlotLease lease;
    /** By priority, how often a call has been stuck here. */
    final Map<Priority, Long> blocked = new EnumMap<>(Priority.class);

    /** How much of a fixed {@code concurrency} this replica may use. */
    int slots = Integer.MAX_VALUE;

    final long since;
    boolean healthy = true;
    /** Whether its last scrape showed a queue of its own. */
    boolean queues;
    /** Calls in a row that ended with no answer. */
    int failures;

    long lastPick;
    long lastPickAt;
    /** The last call that was given a place in the cache here. */
    @Nullable
    ScheduledCall<E> grantee;

    private int[] runningElsewhere = new int[Priority.values().length];
    private int callsElsewhere;
    private final RecentMean callNanos = new RecentMean();

    EndpointState(E endpoint, Occupancy occupancy, long now) {
        this.occupancy = occupancy;
        this.endpoint = endpoint;
        law = new ControlLaw<>(running, unanswered, now);
        lease = new SlotLease(now);
        since = now;
    }

    /** The same at each replica. */
    String name() {
        return String.valueOf(endpoint);
    }

    void configure(QueueConfig config) {
        law.aimFor(config.targets());
        cache.capacity().configure(config.kvTokens());
    }

    /** @param calls by priority */
    void runElsewhere(int[] calls, long now) {
        runningElsewhere = calls;
        callsElsewhere = Arrays.stream(calls).sum();
        for (Priority priority : Priority.values()) {
            law.headroom(priority).runElsewhere(calls, now);
        }
    }

    int runningElsewhere(Priority priority) {
        return runningElsewhere[priority.rank()];
    }

    /** Of all replicas. */
    int calls() {
        return running.size() + callsElsewhere;
    }

    long mostCalls(QueueConfig.Concurrency concurrency) {
        return concurrency instanceof QueueConfig.Fixed fixed ? Math.min(slots, fixed.calls()) : Long.MAX_VALUE;
    }

    /** The share of it that is at work, as far as that is known. */
    double busy(QueueConfig.Concurrency concurrency) {
        return Math.min(1, (double) calls() / (concurrency instanceof QueueConfig.Fixed fixed ? fixed.calls() : 1));
    }

    CacheModel.Match match(ScheduledCall<E> call) {
        return cache.match(call.affinity, call.job.inputTokens());
    }

    /** Null if it has room. */
    @Nullable
    WaitReason objection(QueueConfig.Concurrency concurrency, ScheduledCall<E> call, Priority priority, long now) {
        if (call.job.onlyIfIdle() && !hasRoomToSpare(concurrency, now)) {
            return WaitReason.HEADROOM;
        }
        if (concurrency instanceof QueueConfig.Fixed) {
            return occupancy.calls() < mostCalls(concurrency) ? null : WaitReason.CONCURRENCY;
        }
        return concurrency instanceof QueueConfig.Unlimited || calls() == 0 ? null : law.objection(call, priority, now);
    }

    /** No call is taken back from a fixed number of slots, so half of them stay free. */
    private boolean hasRoomToSpare(QueueConfig.Concurrency concurrency, long now) {
        if (concurrency instanceof QueueConfig.Fixed fixed) {
            return healthy && !queues && 2 * (calls() + 1) <= fixed.calls();
        }
        return healthy && (calls() == 0 || law.hasRoomToSpare(calls(), now));
    }

    double stalledNanos(long now) {
        return law.stalledNanos(callNanos.value(), now);
    }

    /** How long a call would have waited for the calls here that a queue would have held back. */
    double backlogNanos(QueueConfig.Concurrency concurrency) {
        return concurrency instanceof QueueConfig.Fixed fixed
                ? (calls() + 1 - fixed.calls()) * callNanos.value() / fixed.calls()
                : Math.max(0, law.excessWaitNanos());
    }

    void send(ScheduledCall<E> call, boolean owed, long now) {
        CacheModel.Match match = match(call);
        call.prompt = cache.begin(call.affinity, call.job.inputTokens(), match, call.conversation);
        sharedPrompts.began(call.prompt, call.affinity, call.job.inputTokens(), call.conversation, now);
        // The model has all of a prompt that was taken back, and the backend only what it had read.
        if (call.timesTakenBack == 0) {
            call.freshTokens = Math.max(1, call.job.inputTokens() - match.cachedTokens());
        }

        call.home = null;
        call.endpointState = this;
        call.sentAt = call.blockedSince = now;
        running.add(call);

        unanswered.add(call, now);
        law.sent(call, owed, now);
    }

    void firstToken(ScheduledCall<E> call, long now) {
        failures = 0;

        law.firstToken(call, now);
    }

    void release(ScheduledCall<E> call, boolean completed, Usage usage, long now) {
        if (completed) {
            failures = 0;
            callNanos.add(now - call.sentAt);
        } else if (call.output == 0 && !call.askedBack) {
            failures++;
        }
        law.ended(call, completed, usage.outputTokens(), now);
        sharedPrompts.ended(requireNonNull(call.prompt), usage, now);
        cache.end(call.prompt, usage.inputTokens(), usage.outputTokens(), now);
        call.endpointState = null;
        call.prompt = null;
        running.remove(call);
        occupancy.leave();

        unanswered.remove(call);
    }
}
