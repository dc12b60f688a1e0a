package io.olc.pool.schedule;

import io.olc.model.Refusal;
import io.olc.model.Usage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The scheduler's record of one call. All but the volatile fields are guarded by the scheduler's lock. */
final class ScheduledCall<E> implements Ticket {
    private final PoolScheduler<E> scheduler;
    final Job job;
    final Listener<E> listener;
    final long submittedAt;

    long sequence;

    List<EndpointState<E>> tried = List.of();

    @Nullable
    Affinity affinity;

    @Nullable
    TenantQueue<E> share;
    /** The service that its tenant has been charged for it so far. */
    double charged;

    @Nullable
    EndpointState<E> endpointState;

    long sentAt;
    /** The input that its endpoint has to read, which leaves out what is thought to be cached there. */
    long freshTokens;

    long sampledAt;
    long sampledOutput;

    volatile long output;
    volatile boolean ended;
    volatile boolean paused;
    volatile boolean pausedSinceSample;
    volatile @Nullable Refusal shadowRefusal;

    ScheduledCall(PoolScheduler<E> scheduler, Job job, Listener<E> listener, long submittedAt) {
        this.scheduler = scheduler;
        this.job = job;
        this.listener = listener;
        this.submittedAt = submittedAt;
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
