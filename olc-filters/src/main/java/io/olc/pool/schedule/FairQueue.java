package io.olc.pool.schedule;

import io.olc.model.Durations;
import io.olc.model.ErrorCode;
import io.olc.model.Priority;
import io.olc.model.Refusal;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.place.Reach;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The calls that wait: their order, their deadlines and the bounds on them. */
final class FairQueue<E> {
    static final int MAX_CALLS = 10_000;
    static final long MAX_BYTES = 256L << 20;

    /** What a waiting priority earns of the input tokens that go ahead of it. */
    private static final double GUARANTEED_SHARE = 0.02;

    /** In a lasting overload a call waits this share of its max-wait, or half of the first token's target if that is more. */
    private static final double OVERLOAD_WAIT_SHARE = 0.15;

    private static final long MIN_RETRY_MILLIS = 1_000;
    /** Clients are told not to retry after a longer wait. */
    private static final long MAX_RETRY_MILLIS = 60_000;

    private static final List<Priority> PRIORITIES = List.of(Priority.values());

    private final List<PriorityClassQueue<E>> classQueues;
    private final double[] earned = new double[PRIORITIES.size()];
    private final BiConsumer<ScheduledCall<E>, Refusal> shed;
    private final Map<Reach<E>, Integer> sizeByReach = new HashMap<>();
    private QueueConfig config = QueueConfig.DEFAULT;
    private long sequence;
    private int size;
    private long bytes;

    /** @param shed has to {@link #close} the call */
    FairQueue(BiConsumer<ScheduledCall<E>, Refusal> shed, long now) {
        this.shed = shed;
        classQueues = PRIORITIES.stream()
                .map(priority -> new PriorityClassQueue<E>(priority, now))
                .toList();
    }

    void configure(QueueConfig config) {
        this.config = config;
    }

    boolean isEmpty() {
        return size == 0;
    }

    int size() {
        return size;
    }

    boolean shedding(long now) {
        return classQueues.stream().anyMatch(classQueue -> classQueue.growth.shedding(now));
    }

    int size(Priority priority) {
        return classQueue(priority).size();
    }

    /** Every call is opened and closed, whether or not it waits, so that its tenant is charged for it. */
    void open(ScheduledCall<E> call, long now) {
        call.tenant = classQueue(call.priority()).open(call.job, now);
    }

    void close(ScheduledCall<E> call, boolean overloaded, long now) {
        remove(call);
        classQueue(call.priority()).close(call.tenant(), call.job, overloaded, now);
    }

    /** Brings what the call has cost its tenant up to date. */
    void charge(ScheduledCall<E> call, long inputTokens, long outputTokens) {
        double cost = inputTokens + 2.0 * outputTokens;
        if (cost != call.charged) {
            classQueue(call.priority()).charge(call.tenant(), cost - call.charged);
            call.charged = cost;
        }
    }

    void add(ScheduledCall<E> call, long now) {
        call.queuedAt = now;
        call.sequence = sequence++;
        classQueue(call.priority()).add(call.tenant(), call, bulk(call), now);
        size++;
        sizeByReach.merge(call.reach, 1, Integer::sum);
        bytes += call.job.bodyBytes();
    }

    /** The call of the highest priority whose turn it is. */
    @Nullable
    ScheduledCall<E> next(long now) {
        for (PriorityClassQueue<E> classQueue : classQueues) {
            if (classQueue.size() > 0) {
                return next(classQueue, now);
            }
        }
        return null;
    }

    /** The call whose turn it is if those of these reaches are passed over. */
    @Nullable
    ScheduledCall<E> nextBesides(Set<Reach<E>> passedOver, long now) {
        if (passedOver.containsAll(sizeByReach.keySet())) {
            return null;
        }
        for (PriorityClassQueue<E> classQueue : classQueues) {
            for (TenantQueue<E> tenant : classQueue.backlogged()) {
                boolean oldestFirst = tenant.next(standingNanos(), now).equals(tenant.waiting.first());
                for (ScheduledCall<E> call : oldestFirst ? tenant.waiting : tenant.waiting.descendingSet()) {
                    if (!passedOver.contains(call.reach)) {
                        return call;
                    }
                }
            }
        }
        return null;
    }

    /** A call of a lower priority that has earned a turn. */
    @Nullable
    ScheduledCall<E> owed(long now) {
        for (int i = 1; i < earned.length; i++) {
            if (earned[i] > 0 && classQueues.get(i).size() > 0) {
                return next(classQueues.get(i), now);
            }
        }
        return null;
    }

    /** Whether a higher priority is being shed, or waits at another replica. */
    boolean outranked(Priority priority, long now) {
        for (int i = priority.rank() - 1; i >= 0; i--) {
            if (classQueues.get(i).growth.shedding(now) || classQueues.get(i).sizeElsewhere() > 0) {
                return true;
            }
        }
        return false;
    }

    /** The highest that waits at any replica. */
    Priority highestWaiting() {
        return PRIORITIES.stream()
                .filter(priority -> size(priority) + classQueue(priority).sizeElsewhere() > 0)
                .findFirst()
                .orElse(Priority.BATCH);
    }

    /** The lower priorities that wait earn their share of what has started, here or elsewhere. */
    void earn(Priority ahead, double tokens) {
        for (int i = ahead.rank() + 1; i < earned.length; i++) {
            int here = classQueues.get(i).size();
            earned[i] += here == 0
                    ? 0
                    : GUARANTEED_SHARE
                            * tokens
                            * here
                            / (here + classQueues.get(i).sizeElsewhere());
        }
    }

    void started(ScheduledCall<E> call, boolean owed, long now) {
        int rank = call.priority().rank();
        if (remove(call)) {
            call.tenant().served(now);
        }
        double tokens = (double) Math.max(1, call.job.inputTokens());
        // A turn is paid for afterwards, so that a large call gets one as soon as a small call does.
        earned[rank] = Math.min(earned[rank], 0) - (earned[rank] > 0 ? tokens : 0);
        earn(call.priority(), tokens);
        classQueues.get(rank).started(call.tenant(), owed ? 0 : (long) tokens);
        charge(call, call.job.inputTokens(), 0);
    }

    /** Sheds a call that has just joined if it is hopeless, and then whatever is over the bounds. */
    void trim(ScheduledCall<E> newcomer, long now) {
        TenantQueue<E> tenant = newcomer.tenant();
        if (tenant.waiting.contains(newcomer)) {
            long allowed = config.usualWait(tenant.priority).toNanos();
            boolean strict = !mayWaitLonger(tenant.priority)
                    || (newcomer.job.retries() == 0
                            && classQueue(tenant.priority).flooding(tenant, now));
            if (allowed == 0 || (strict && tenant.priority == Priority.BATCH && tenant.drainNanos() > allowed)) {
                shedLate(newcomer, now);
            } else if (classQueue(tenant.priority).size() == 1) {
                // A priority that begins to wait starts in debt by one call, so that a short queue is served in strict
                // order.
                earned[tenant.priority.rank()] = (double) -Math.max(1, newcomer.job.inputTokens());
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

    /**
     * Sheds what has waited too long.
     *
     * @param stalledNanos how long no healthy endpoint has shown progress
     */
    void expire(double stalledNanos, long now) {
        List<ScheduledCall<E>> late = new ArrayList<>();
        for (PriorityClassQueue<E> classQueue : classQueues) {
            for (TenantQueue<E> tenant : classQueue.backlogged()) {
                double usual = (double) config.usualWait(tenant.priority).toNanos();
                // A lone call behind one that does not end is no crowd.
                boolean moving = stalledNanos < usual
                        && (tenant.moved
                                || classQueue.size() + classQueue.sizeElsewhere() > 1
                                || tenant.waiting.first().conversation);
                boolean mayWait = mayWaitLonger(tenant.priority) && moving;
                boolean crowd = mayWait && !classQueue.flooding(tenant, now);
                double shortest =
                        crowd ? config.longestWait(tenant.priority).toNanos() : firstAttemptsWait(tenant, usual);
                for (ScheduledCall<E> call : tenant.waiting) {
                    // A conversation sends one turn at a time, so it is no part of a flood.
                    boolean patient = crowd || (mayWait && call.conversation);
                    if (overdue(call, now)
                            || (!patient && now - call.queuedAt >= (call.job.retries() > 0 ? usual : shortest))) {
                        late.add(call);
                    } else if (now - call.queuedAt < shortest) {
                        break;
                    }
                }
            }
        }
        late.forEach(call -> shedLate(call, now));
    }

    void shedLate(ScheduledCall<E> call, long now) {
        shed.accept(call, late(call, call.tenant().drainNanos(), now));
    }

    /** A stated max-wait includes any wait for a turn. Without one, a call is not refused for having waited its turn. */
    boolean overdue(ScheduledCall<E> call, long now) {
        return now - (mayWaitLonger(call.priority()) ? call.queuedAt : call.submittedAt)
                > config.longestWait(call.priority()).toNanos();
    }

    Refusal late(ScheduledCall<E> call, double forecastNanos, long now) {
        Duration allowed = overdue(call, now) ? config.longestWait(call.priority()) : config.usualWait(call.priority());
        return refusal(
                call,
                "it is not expected to start within its max-wait of " + allowed.toMillis() + " ms",
                forecastNanos,
                now);
    }

    private Refusal refusal(ScheduledCall<E> call, String cause, double forecastNanos, long now) {
        long waited = (now - call.submittedAt) / 1_000_000;
        long forecast = forecastNanos > 0 ? (long) (forecastNanos / 1e6) : waited;
        long retry = Math.max(MIN_RETRY_MILLIS, Math.min(MAX_RETRY_MILLIS, forecast));
        String message = "This " + call.priority().word() + " call was shed after " + Durations.spoken(waited)
                + " because " + cause + " (queue length " + size + "). Retry in " + Durations.spoken(retry) + ".";
        return new Refusal(ErrorCode.OVERLOADED, message, null, null, retry);
    }

    /** A retry keeps the usual wait, so that a crowd that is still gathering does not use up its retries. */
    private double firstAttemptsWait(TenantQueue<E> tenant, double usual) {
        return tenant.priority == Priority.BATCH || !tenant.growth.lasting()
                ? usual
                : Math.min(
                        usual,
                        Math.max(
                                ControlLaw.LONG_WAIT
                                        * config.targets().firstToken().toNanos(),
                                OVERLOAD_WAIT_SHARE * usual));
    }

    private boolean mayWaitLonger(Priority priority) {
        return !config.longestWait(priority).equals(config.usualWait(priority));
    }

    private ScheduledCall<E> next(PriorityClassQueue<E> classQueue, long now) {
        return classQueue.neediest().next(standingNanos(), now);
    }

    private double standingNanos() {
        return ControlLaw.SHORT_WAIT * config.targets().firstToken().toNanos();
    }

    boolean remove(ScheduledCall<E> call) {
        boolean removed = size > 0 && classQueue(call.priority()).remove(call.tenant(), call, bulk(call));
        if (removed) {
            size--;
            sizeByReach.computeIfPresent(call.reach, (same, calls) -> calls == 1 ? null : calls - 1);
            bytes -= call.job.bodyBytes();
        }
        return removed;
    }

    /** Weighs a place in the queue against bytes as the two bounds do. */
    private static long bulk(ScheduledCall<?> call) {
        return MAX_BYTES / MAX_CALLS + call.job.bodyBytes();
    }

    PriorityClassQueue<E> classQueue(Priority priority) {
        return classQueues.get(priority.rank());
    }
}
