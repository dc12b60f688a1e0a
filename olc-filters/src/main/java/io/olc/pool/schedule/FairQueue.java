package io.olc.pool.schedule;

import static java.util.Objects.requireNonNull;

import io.olc.model.ErrorCode;
import io.olc.model.Priority;
import io.olc.model.QueueConfig;
import io.olc.model.Refusal;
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

    private final List<Lane<E>> lanes = PRIORITIES.stream().map(Lane<E>::new).toList();
    private final double[] earned = new double[PRIORITIES.size()];
    private final BiConsumer<Entry<E>, Refusal> shed;
    private Map<Priority, Duration> maxWait = QueueConfig.DEFAULT_MAX_WAIT;
    private long sequence;
    private int size;
    private long bytes;

    /** @param shed has to {@link #close} the call */
    FairQueue(BiConsumer<Entry<E>, Refusal> shed) {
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
        return lane(priority).size();
    }

    /** Every call is opened and closed, whether or not it waits, so that its tenant is charged for it. */
    void open(Entry<E> entry) {
        entry.sequence = sequence++;
        entry.share = lane(entry.job.priority()).open(entry.job);
    }

    void close(Entry<E> entry) {
        remove(entry);
        lane(entry.job.priority()).close(share(entry));
    }

    /** Brings what the call has cost its tenant up to date. */
    void charge(Entry<E> entry, long inputTokens, long outputTokens) {
        double cost = inputTokens + 2.0 * outputTokens;
        if (cost != entry.charged) {
            lane(entry.job.priority()).charge(share(entry), cost - entry.charged);
            entry.charged = cost;
        }
    }

    void add(Entry<E> entry, long now) {
        lane(entry.job.priority()).add(share(entry), entry, bulk(entry), now);
        size++;
        bytes += entry.job.bodyBytes();
    }

    /** The call of the highest priority whose turn it is. */
    @Nullable
    Entry<E> next(long now) {
        for (Lane<E> lane : lanes) {
            if (lane.size() > 0) {
                return lane.neediest().next(now);
            }
        }
        return null;
    }

    /** A call of a lower priority that has earned a turn. */
    @Nullable
    Entry<E> owed(long now) {
        for (int i = 1; i < earned.length; i++) {
            if (earned[i] > 0 && lanes.get(i).size() > 0) {
                return lanes.get(i).neediest().next(now);
            }
        }
        return null;
    }

    void started(Entry<E> entry, long now) {
        int rank = PRIORITIES.indexOf(entry.job.priority());
        if (remove(entry)) {
            share(entry).served(now);
        }
        lanes.get(rank).count(share(entry), false);
        double tokens = (double) Math.max(1, entry.job.inputTokens());
        // A turn is paid for afterwards, so that a large call gets one as soon as a small call does.
        earned[rank] = Math.min(earned[rank], 0) - (earned[rank] > 0 ? tokens : 0);
        for (int i = rank + 1; i < earned.length; i++) {
            if (lanes.get(i).size() > 0) {
                earned[i] += GUARANTEED_SHARE * tokens;
            }
        }
        lanes.get(rank).started(share(entry));
        charge(entry, entry.job.inputTokens(), 0);
    }

    /** Sheds a call that has just joined if it is hopeless, and then whatever is over the bounds. */
    void trim(Entry<E> newcomer, long now) {
        Share<E> share = share(newcomer);
        if (share.waiting.contains(newcomer)) {
            long allowed = maxWaitNanos(share.priority);
            if (allowed == 0 || (share.priority == Priority.BATCH && share.drainNanos() > FORECAST_MARGIN * allowed)) {
                shed.accept(newcomer, late(newcomer, now));
            } else if (share.waiting.size() == 1 && lane(share.priority).size() == 1) {
                owesFirstTurn(newcomer);
            }
        }
        for (int i = lanes.size() - 1; i >= 0; i--) {
            while ((size > MAX_CALLS || bytes > MAX_BYTES) && lanes.get(i).size() > 0) {
                Share<E> heaviest = lanes.get(i).heaviest();
                Entry<E> last =
                        heaviest.priority == Priority.BATCH ? heaviest.waiting.last() : heaviest.waiting.first();
                shed.accept(last, refusal(last, "the queue is full", heaviest.drainNanos(), now));
            }
        }
    }

    /** Sheds what has waited too long, and what is buried under more newer calls than can start in its time. */
    void expire(long now) {
        List<Share<E>> overdue = new ArrayList<>();
        for (Lane<E> lane : lanes) {
            for (Share<E> share : lane.backlogged()) {
                if (oldestIsHopeless(share, now)) {
                    overdue.add(share);
                }
            }
        }
        for (Share<E> share : overdue) {
            while (!share.waiting.isEmpty() && oldestIsHopeless(share, now)) {
                shedLate(share.waiting.first(), now);
            }
        }
    }

    void shedLate(Entry<E> entry, long now) {
        lane(entry.job.priority()).count(share(entry), true);
        shed.accept(entry, late(entry, now));
    }

    boolean overdue(Entry<E> entry, long now) {
        return now - entry.submittedAt > maxWaitNanos(entry.job.priority());
    }

    Refusal late(Entry<E> entry, long now) {
        return late(entry, share(entry).drainNanos(), now);
    }

    Refusal late(Entry<E> entry, double forecastNanos, long now) {
        long allowed = maxWaitNanos(entry.job.priority()) / 1_000_000;
        return refusal(
                entry, "it is not expected to start within its max-wait of " + allowed + " ms", forecastNanos, now);
    }

    private Refusal refusal(Entry<E> entry, String cause, double forecastNanos, long now) {
        Priority priority = entry.job.priority();
        long waited = (now - entry.submittedAt) / 1_000_000;
        long forecast = forecastNanos > 0 ? (long) (forecastNanos / 1e6) : waited;
        long retry = Math.max(MIN_RETRY_MILLIS, Math.min(MAX_RETRY_MILLIS, forecast));
        String message = "This " + priority.word() + " call was shed after " + waited + " ms because " + cause
                + " (queue length " + size + "). Retry in " + retry + " ms.";
        return new Refusal(ErrorCode.OVERLOADED, message, null, null, retry);
    }

    private boolean oldestIsHopeless(Share<E> share, long now) {
        Entry<E> oldest = share.waiting.first();
        long allowed = maxWaitNanos(share.priority);
        double waited = (double) (now - oldest.submittedAt);
        if (share.priority != Priority.BATCH
                && share.misses.lasting()
                && waited > Math.max(OVERLOAD_MIN_WAIT_NANOS, OVERLOAD_WAIT_SHARE * allowed)) {
            return true;
        }
        double left = allowed - waited;
        return left <= 0 || (share.next(now) != oldest && share.drainNanos() > FORECAST_MARGIN * left);
    }

    /** A priority that begins to wait starts in debt by one call, so that a short queue is served in strict order. */
    private void owesFirstTurn(Entry<E> entry) {
        earned[PRIORITIES.indexOf(entry.job.priority())] = (double) -Math.max(1, entry.job.inputTokens());
    }

    private boolean remove(Entry<E> entry) {
        boolean removed = size > 0 && lane(entry.job.priority()).remove(share(entry), entry, bulk(entry));
        if (removed) {
            size--;
            bytes -= entry.job.bodyBytes();
        }
        return removed;
    }

    /** Weighs a place in the queue against bytes as the two bounds do. */
    private static long bulk(Entry<?> entry) {
        return MAX_BYTES / MAX_CALLS + entry.job.bodyBytes();
    }

    private Share<E> share(Entry<E> entry) {
        return requireNonNull(entry.share);
    }

    private Lane<E> lane(Priority priority) {
        return lanes.get(PRIORITIES.indexOf(priority));
    }
}
