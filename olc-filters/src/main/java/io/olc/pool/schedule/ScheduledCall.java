package io.olc.pool.schedule;

import static java.util.Objects.requireNonNull;

import io.olc.model.Priority;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import io.olc.pool.cache.Affinity;
import io.olc.pool.cache.CachedPrompt;
import io.olc.pool.place.Reach;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The scheduler's record of one call. All but the volatile fields are guarded by the scheduler's lock. */
final class ScheduledCall<E> implements Ticket {
    private final PoolScheduler<E> scheduler;
    final Job job;
    final Listener<E> listener;
    final Reach<E> reach;
    long submittedAt;
    /** After any wait for a turn. */
    long queuedAt;

    /** Its identity in the queue. */
    long sequence = -1;

    List<EndpointState<E>> tried = List.of();
    /** Whether it has waited for an endpoint to work, and so tries no more that are ejected. */
    boolean needsHealthy;

    Affinity affinity = Affinity.NONE;
    /** Whether it continues a long conversation that an endpoint has seen. */
    boolean conversation;
    /** The turn that it follows. */
    @Nullable
    CachedPrompt claimed;

    /** Whether that conversation is still cached, which it may cease to be while it waits. */
    boolean warm;
    /** Whether conversations take turns, so that it has had its turn by the time it is queued. */
    boolean inTurn;

    @Nullable
    TenantQueue<E> tenant;
    /** The service that its tenant has been charged for it so far. */
    double charged;

    /** Where its conversation has a place in the cache, or was given one, until it is sent. */
    @Nullable
    EndpointState<E> home;

    @Nullable
    EndpointState<E> endpointState;

    @Nullable
    CachedPrompt prompt;

    long sentAt;
    /** Whether its endpoint had other calls then. */
    boolean sentUnderLoad;
    /** The input that its endpoint has to read, which leaves out what is thought to be cached there. */
    long freshTokens;

    /** When it was sent, or last had others taken back for it. */
    long blockedSince;

    int timesTakenBack;
    boolean askedBack;

    long sampledAt;
    long sampledOutput;

    volatile @Nullable WaitReason waitReason;
    volatile long output;
    volatile boolean ended;
    volatile boolean paused;
    volatile boolean pausedSinceSample;
    volatile @Nullable Refusal shadowRefusal;

    ScheduledCall(PoolScheduler<E> scheduler, Job job, Reach<E> reach, Listener<E> listener, long submittedAt) {
        this.scheduler = scheduler;
        this.job = job;
        this.reach = reach;
        this.listener = listener;
        this.submittedAt = submittedAt;
        queuedAt = submittedAt;
    }

    Priority priority() {
        return job.priority();
    }

    TenantQueue<E> tenant() {
        return requireNonNull(tenant);
    }

    @Override
    public void requeue() {
        scheduler.requeue(this);
    }

    @Override
    public @Nullable WaitReason waitReason() {
        return waitReason;
    }

    @Override
    public void output(long tokensSoFar) {
        if (output > 0) {
            output = Math.max(1, tokensSoFar);
        } else {
            scheduler.firstToken(this, Math.max(1, tokensSoFar));
        }
    }

    @Override
    public void paused(boolean paused) {
        this.paused = paused;
        if (paused) {
            pausedSinceSample = true;
        }
    }

    @Override
    public void retry() {
        scheduler.retry(this);
    }

    @Override
    public void end(boolean completed, Usage usage) {
        scheduler.end(this, completed, usage);
    }

    @Override
    public @Nullable Refusal shadowRefusal() {
        return shadowRefusal;
    }
}
