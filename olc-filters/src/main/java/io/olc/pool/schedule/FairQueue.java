package io.olc.pool.schedule;

import static java.util.Objects.requireNonNull;

import io.olc.model.ErrorCode;
import io.olc.model.Priority;
import io.olc.model.Refusal;
import io.olc.model.settings.QueueConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The calls that wait: their order, their deadlines and the bounds on them. */
final class FairQueue<E> {
    static final int MAX_CALLS = 10_000;
    static final long MAX_BYTES = 256L << 20;

    /** What a waiting priority earns of the input tokens that go ahead of it. */
    private static final double GUARANTEED_SHARE = 0.02;
    /** A forecast has to miss the deadline by this factor, since a wrong refusal costs more than a late one. */
    private static final double FORECAST_MARGIN = 1.5;

    /** In a lasting overload a call that was passed over seldom starts, so it waits this part of its max-wait. */
    private static final double OVERLOAD_WAIT_SHARE = 0.15;

    private static final double OVERLOAD_MIN_WAIT_NANOS = 1.5e9;

    private static final long MIN_RETRY_MILLIS = 1_000;
    /** Clients are told not to retry after a longer wait. */
    private static final long MAX_RETRY_MILLIS = 60_000;

    private static final List<Priority> PRIORITIES = List.of(Priority.values());

    private final List<PriorityClassQueue<E>> classQueues =
            PRIORITIES.stream().map(PriorityClassQueue<E>::new).toList();
    private final double[] earned = new double[PRIORITIES.size()];
    private final BiConsumer<ScheduledCall<E>, Refusal> shed;
    private Map<Priority, Duration> maxWait = QueueConfig.DEFAULT_MAX_WAIT;
    private long sequence;
    private int size;
    private long bytes;

    /** @param shed has to {@link #close} the call */
    FairQueue(BiConsumer<ScheduledCall<E>, Refusal> shed) {
        this.shed = shed;
    }

    void setMaxWait(Map<Priority, Duration> maxWait) {
        this.maxWait = maxWait;
    }

    long maxWaitNanos(Priority priority) {
        return requireNonNull(maxWait.get(priority)).toNanos();
    }

    boolean isEmpty() {
        return size == 0;
    }

    int size(Priority priority) {
        return classQueue(priority).size();
    }

    /** Every call is opened and closed, whether or not it waits, so that its tenant is charged for it. */
    void open(ScheduledCall<E> entry) {
        entry.sequence = sequence++;
        entry.share = classQueue(entry.job.priority()).open(entry.job);
    }

    void close(ScheduledCall<E> entry) {
        remove(entry);
        classQueue(entry.job.priority()).close(share(entry));
    }

    /** Brings what the call has cost its tenant up to date. */
    void charge(ScheduledCall<E> entry, long inputTokens, long outputTokens) {
        double cost = inputTokens + 2.0 * outputTokens;
        if (cost != entry.charged) {
            classQueue(entry.job.priority()).charge(share(entry), cost - entry.charged);
            entry.charged = cost;
        }
    }

    void add(ScheduledCall<E> entry, long now) {
        classQueue(entry.job.priority()).add(share(entry), entry, bulk(entry), now);
        size++;
        bytes += entry.job.bodyBytes();
    }

    /** The call of the highest priority whose turn it is. */
    @Nullable
    ScheduledCall<E> next(long now) {
        for (PriorityClassQueue<E> classQueue : classQueues) {
            if (classQueue.size() > 0) {
                return classQueue.neediest().next(now);
            }
        }
        return null;
    }

    /** A call of a lower priority that has earned a turn. */
    @Nullable
    ScheduledCall<E> owed(long now) {
        for (int i = 1; i < earned.length; i++) {
            if (earned[i] > 0 && classQueues.get(i).size() > 0) {
                return classQueues.get(i).neediest().next(now);
            }
        }
        return null;
    }

    void started(ScheduledCall<E> entry, long now) {
        int rank = PRIORITIES.indexOf(entry.job.priority());
        if (remove(entry)) {
            share(entry).served(now);
        }
        classQueues.get(rank).count(share(entry), false);
        double tokens = (double) Math.max(1, entry.job.inputTokens());
        // A turn is paid for afterwards, so that a large call gets one as soon as a small call does.
        earned[rank] = Math.min(earned[rank], 0) - (earned[rank] > 0 ? tokens : 0);
        for (int i = rank + 1; i < earned.length; i++) {
            if (classQueues.get(i).size() > 0) {
                earned[i] += GUARANTEED_SHARE * tokens;
            }
        }
        classQueues.get(rank).started(share(entry));
        charge(entry, entry.job.inputTokens(), 0);
    }

    /** Sheds a call that has just joined if it is hopeless, and then whatever is over the bounds. */
    void trim(ScheduledCall<E> newcomer, long now) {
        TenantQueue<E> share = share(newcomer);
        if (share.waiting.contains(newcomer)) {
            long allowed = maxWaitNanos(share.priority);
            if (allowed == 0 || (share.priority == Priority.BATCH && share.drainNanos() > FORECAST_MARGIN * allowed)) {
                shed.accept(newcomer, late(newcomer, now));
            } else if (share.waiting.size() == 1 && classQueue(share.priority).size() == 1) {
                owesFirstTurn(newcomer);
            }
        }
        for (int i = classQueues.size() - 1; i >= 0; i--) {
            while ((size > MAX_CALLS || bytes > MAX_BYTES) && classQueues.get(i).size() > 0) {
                TenantQueue<E> heaviest = classQueues.get(i).heaviest();
                ScheduledCall<E> last =
                        heaviest.priority == Priority.BATCH ? heaviest.waiting.last() : heaviest.waiting.first();
                shed.accept(last, refusal(last, "the queue is full", heaviest.drainNanos(), now));
            }
        }
    }

    /** Sheds what has waited too long, and what is buried under more newer calls than can start in its time. */
    void expire(long now) {
        List<TenantQueue<E>> overdue = new ArrayList<>();
        for (PriorityClassQueue<E> classQueue : classQueues) {
            for (TenantQueue<E> share : classQueue.backlogged()) {
                if (oldestIsHopeless(share, now)) {
                    overdue.add(share);
                }
            }
        }
        for (TenantQueue<E> share : overdue) {
            while (!share.waiting.isEmpty() && oldestIsHopeless(share, now)) {
                shedLate(share.waiting.first(), now);
            }
        }
    }

    void shedLate(ScheduledCall<E> entry, long now) {
        classQueue(entry.job.priority()).count(share(entry), true);
        shed.accept(entry, late(entry, now));
    }

    boolean overdue(ScheduledCall<E> entry, long now) {
        return now - entry.submittedAt > maxWaitNanos(entry.job.priority());
    }

    Refusal late(ScheduledCall<E> entry, long now) {
        return late(entry, share(entry).drainNanos(), now);
    }

    Refusal late(ScheduledCall<E> entry, double forecastNanos, long now) {
        long allowed = maxWaitNanos(entry.job.priority()) / 1_000_000;
        return refusal(
                entry, "it is not expected to start within its max-wait of " + allowed + " ms", forecastNanos, now);
    }

    private Refusal refusal(ScheduledCall<E> entry, String cause, double forecastNanos, long now) {
        Priority priority = entry.job.priority();
        long waited = (now - entry.submittedAt) / 1_000_000;
        long forecast = forecastNanos > 0 ? (long) (forecastNanos / 1e6) : waited;
        long retry = Math.max(MIN_RETRY_MILLIS, Math.min(MAX_RETRY_MILLIS, forecast));
        String message = "This " + priority.word() + " call was shed after " + waited + " ms because " + cause
                + " (queue length " + size + "). Retry in " + retry + " ms.";
        return new Refusal(ErrorCode.OVERLOADED, message, null, null, retry);
    }

    private boolean oldestIsHopeless(TenantQueue<E> share, long now) {
        ScheduledCall<E> oldest = share.waiting.first();
        long allowed = maxWaitNanos(share.priority);
        double waited = (double) (now - oldest.submittedAt);
        if (share.priority != Priority.BATCH
                && share.shedRate.lasting()
                && waited > Math.max(OVERLOAD_MIN_WAIT_NANOS, OVERLOAD_WAIT_SHARE * allowed)) {
            return true;
        }
        double left = allowed - waited;
        return left <= 0 || (share.next(now) != oldest && share.drainNanos() > FORECAST_MARGIN * left);
    }

    /** A priority that begins to wait starts in debt by one call, so that a short queue is served in strict order. */
    private void owesFirstTurn(ScheduledCall<E> entry) {
        earned[PRIORITIES.indexOf(entry.job.priority())] = (double) -Math.max(1, entry.job.inputTokens());
    }

    private boolean remove(ScheduledCall<E> entry) {
        boolean removed = size > 0 && classQueue(entry.job.priority()).remove(share(entry), entry, bulk(entry));
        if (removed) {
            size--;
            bytes -= entry.job.bodyBytes();
        }
        return removed;
    }

    /** Weighs a place in the queue against bytes as the two bounds do. */
    private static long bulk(ScheduledCall<?> entry) {
        return MAX_BYTES / MAX_CALLS + entry.job.bodyBytes();
    }

    private TenantQueue<E> share(ScheduledCall<E> entry) {
        return requireNonNull(entry.share);
    }

    private PriorityClassQueue<E> classQueue(Priority priority) {
        return classQueues.get(PRIORITIES.indexOf(priority));
    }
}
