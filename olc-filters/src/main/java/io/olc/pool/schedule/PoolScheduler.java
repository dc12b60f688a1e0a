package io.olc.pool.schedule;

import io.olc.adaptive.BackendLoad;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Priority;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import io.olc.model.settings.Mode;
import io.olc.model.settings.QueueConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongConsumer;

/** One pool's queue, controller and balancer in one replica. Thread-safe; no method blocks for long. */
public final class PoolScheduler<E> {
    /** How often {@link #tick} must be called. */
    public static final Duration TICK = Duration.ofMillis(50);

    /** How often each endpoint's load should be scraped. */
    public static final Duration SCRAPE_EVERY = Duration.ofMillis(250);

    private static final long SAMPLE_NANOS = 250_000_000;
    private static final int MAX_RETRYING = 256;
    private static final QueueConfig.Concurrency UNLIMITED = new QueueConfig.Unlimited();

    private final Clock clock;
    private final Outbox outbox = new Outbox();
    private final Balancer<E> balancer = new Balancer<>();
    private final FairQueue<E> queue = new FairQueue<>(this::shed);
    /** Calls that have had their turn, and wait for room at an endpoint that they have not tried. */
    private final List<ScheduledCall<E>> retrying = new ArrayList<>();

    private QueueConfig.Concurrency concurrency = QueueConfig.DEFAULT.concurrency();
    private Mode mode = Mode.ENFORCE;
    private int inFlight;
    private long sampledAt;
    private volatile boolean severalEndpoints;

    public PoolScheduler(Clock clock) {
        this.clock = clock;
        sampledAt = clock.nanos();
    }

    /** Keeps what is queued and what was learnt. In shadow and off modes nothing is held back. */
    public void configure(QueueConfig config, Mode mode) {
        change(now -> {
            this.concurrency = config.concurrency();
            this.mode = mode;
            queue.setMaxWait(config.maxWait());
        });
    }

    /** Endpoints that stay keep their state; calls at one that goes run on. New ones are healthy. */
    public void setEndpoints(List<E> endpoints) {
        setEndpoints(endpoints, endpoint -> new Occupancy());
    }

    /** @param occupancy of each new endpoint, which may still have calls from before a reload */
    public void setEndpoints(List<E> endpoints, Function<E, Occupancy> occupancy) {
        change(now -> {
            balancer.setEndpoints(endpoints, occupancy, now);
            severalEndpoints = endpoints.size() > 1;
        });
    }

    /** An unhealthy endpoint gets calls only when no healthy one is left to try. */
    public void setHealthy(E endpoint, boolean healthy) {
        change(now -> {
            EndpointState<E> endpointState = balancer.endpointState(endpoint);
            if (endpointState != null) {
                endpointState.healthy = healthy;
            }
        });
    }

    /** @param askedAtNanos when the scrape was sent. Without fresh ones, the endpoint's load is unknown. */
    public void observe(E endpoint, BackendLoad load, long askedAtNanos) {
        change(now -> {
            EndpointState<E> endpointState = balancer.endpointState(endpoint);
            if (endpointState != null) {
                endpointState.signals.observe(load, askedAtNanos);
            }
        });
    }

    public Ticket submit(Job job, Ticket.Listener<E> listener) {
        // Hashing a prompt takes too long to do under the lock.
        Affinity affinity = severalEndpoints ? job.affinity().get() : null;
        ScheduledCall<E> entry;
        synchronized (this) {
            long now = clock.nanos();
            entry = new ScheduledCall<>(this, job, listener, now);
            entry.affinity = affinity;
            queue.open(entry);
            if (mode == Mode.SHADOW) {
                forecastShedding(entry, now);
            }
            if (!queue.isEmpty() || !retrying.isEmpty() || !place(entry, job.priority(), now)) {
                queue.add(entry, now);
                dispatch(now);
                queue.trim(entry, now);
            }
        }
        outbox.deliver();
        return entry;
    }

    /** Runs the controller when it is due, and sheds what has waited too long. */
    public void tick() {
        change(now -> {
            if (now - sampledAt >= SAMPLE_NANOS - TICK.toNanos() / 2) {
                sampledAt = now;
                balancer.endpointStates().forEach(endpointState -> sample(endpointState, now));
            }
            queue.expire(now);
        });
    }

    public synchronized int inFlight() {
        return inFlight;
    }

    public synchronized int inFlight(E endpoint) {
        EndpointState<E> endpointState = balancer.endpointState(endpoint);
        return endpointState == null ? 0 : endpointState.running.size();
    }

    public synchronized int queued(Priority priority) {
        return queue.size(priority)
                + (int) retrying.stream()
                        .filter(entry -> entry.job.priority() == priority)
                        .count();
    }

    /** Summed over the endpoints: calls if fixed; if adaptive, the window in unanswered input tokens; else infinite. */
    public synchronized double limit() {
        return concurrency instanceof QueueConfig.Fixed fixed
                ? (double) fixed.calls() * balancer.endpointStates().size()
                : window(Priority.STANDARD);
    }

    /** The adaptive window of one priority, summed over the endpoints; infinite unless adaptive and overloaded. */
    public synchronized double window(Priority priority) {
        return concurrency instanceof QueueConfig.Adaptive
                ? balancer.endpointStates().stream()
                        .mapToDouble(endpointState -> endpointState.law.window(priority))
                        .sum()
                : Double.POSITIVE_INFINITY;
    }

    void firstToken(ScheduledCall<E> entry, long tokens) {
        change(now -> {
            EndpointState<E> endpointState = entry.endpointState;
            boolean first = entry.output == 0;
            entry.output = tokens;
            if (endpointState != null && first) {
                endpointState.firstToken(entry, now);
            }
        });
    }

    void retry(ScheduledCall<E> entry) {
        change(now -> {
            EndpointState<E> endpointState = entry.endpointState;
            if (endpointState == null) {
                return;
            }
            release(entry, false, 0, now);
            entry.tried = new ArrayList<>(entry.tried);
            entry.tried.add(endpointState);
            if (place(entry, entry.job.priority(), now)) {
                return;
            }
            if (retrying.size() < MAX_RETRYING) {
                retrying.add(entry);
            } else {
                shed(entry, queue.late(entry, now));
            }
        });
    }

    void end(ScheduledCall<E> entry, boolean completed, Usage usage) {
        change(now -> {
            if (!entry.ended) {
                release(entry, completed, usage.outputTokens(), now);
                retrying.remove(entry);
                close(entry, usage);
            }
        });
    }

    /** Whatever changes may make room, and listeners hear of it once the lock is free. */
    private void change(LongConsumer change) {
        synchronized (this) {
            long now = clock.nanos();
            change.accept(now);
            dispatch(now);
        }
        outbox.deliver();
    }

    private void dispatch(long now) {
        if (!retrying.isEmpty()) {
            retrying.removeIf(entry -> shedIfOverdue(entry, now) || place(entry, entry.job.priority(), now));
        }
        while (!queue.isEmpty()) {
            ScheduledCall<E> owed = queue.owed(now);
            ScheduledCall<E> next = owed == null ? queue.next(now) : owed;
            if (next == null
                    || !(shedIfOverdue(next, now)
                            || place(next, owed == null ? next.job.priority() : Priority.STANDARD, now))) {
                return;
            }
        }
    }

    private boolean shedIfOverdue(ScheduledCall<E> entry, long now) {
        boolean overdue = mode == Mode.ENFORCE && queue.overdue(entry, now);
        if (overdue) {
            queue.shedLate(entry, now);
        }
        return overdue;
    }

    /** Starts the call, or sheds it if it has nowhere to go. False if it has to wait for room. */
    private boolean place(ScheduledCall<E> entry, Priority window, long now) {
        QueueConfig.Concurrency enforced = mode == Mode.ENFORCE ? concurrency : UNLIMITED;
        EndpointState<E> endpointState = balancer.choose(entry, enforced, window, now);
        if (endpointState != null) {
            if (!endpointState.occupancy.enter(
                    enforced instanceof QueueConfig.Fixed fixed ? fixed.calls() : Long.MAX_VALUE)) {
                return false;
            }
            if (entry.tried.isEmpty()) {
                queue.started(entry, now);
            }
            balancer.send(entry, endpointState, now);
            inFlight++;
            outbox.start(entry, endpointState.endpoint);
        } else if (balancer.hasUntried(entry)) {
            return false;
        } else if (entry.tried.isEmpty()) {
            shed(entry, Refusal.of(ErrorCode.UNAVAILABLE, "The pool has no endpoints."));
        } else {
            shed(entry, Refusal.of(ErrorCode.UPSTREAM_ERROR, "No endpoint could be reached."));
        }
        return true;
    }

    private void forecastShedding(ScheduledCall<E> entry, long now) {
        Priority priority = entry.job.priority();
        if (balancer.hasUntried(entry) && balancer.choose(entry, concurrency, priority, now) == null) {
            double wait = balancer.endpointStates().stream()
                    .filter(endpointState -> endpointState.healthy)
                    .mapToDouble(endpointState -> endpointState.backlogNanos(concurrency))
                    .min()
                    .orElse(0);
            if (wait >= queue.maxWaitNanos(priority)) {
                entry.shadowRefusal = queue.late(entry, wait, now);
            }
        }
    }

    private void sample(EndpointState<E> endpointState, long now) {
        for (ScheduledCall<E> entry : endpointState.running) {
            queue.charge(entry, entry.job.inputTokens(), entry.output);
        }
        endpointState.signals.sample(now);
        endpointState.law.stepIfDue(now);
    }

    private void release(ScheduledCall<E> entry, boolean completed, long outputTokens, long now) {
        EndpointState<E> endpointState = entry.endpointState;
        if (endpointState != null) {
            endpointState.release(entry, completed, outputTokens, now);
            inFlight--;
        }
    }

    private void shed(ScheduledCall<E> entry, Refusal refusal) {
        close(entry, Usage.NONE);
        outbox.shed(entry, refusal);
    }

    private void close(ScheduledCall<E> entry, Usage usage) {
        entry.ended = true;
        queue.charge(entry, usage.inputTokens(), usage.outputTokens());
        queue.close(entry);
    }
}
