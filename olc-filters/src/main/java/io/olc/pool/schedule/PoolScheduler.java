package io.olc.pool.schedule;

import io.olc.adaptive.BackendCache;
import io.olc.adaptive.BackendLoad;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Priority;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import io.olc.model.settings.Mode;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.cache.Affinity;
import io.olc.pool.cache.CacheModel;
import io.olc.pool.cache.CacheStatus;
import io.olc.pool.fleet.PoolReport;
import io.olc.pool.place.PoolDemand;
import io.olc.pool.place.Reach;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One pool's queues, controller and balancer in one replica. A call waits for its {@linkplain TurnQueue turn} if it must,
 * and then in the {@link FairQueue} until an endpoint has room. Thread-safe; no method blocks for long.
 */
public final class PoolScheduler<E> {
    /** How often {@link #tick} must be called. */
    public static final Duration TICK = Duration.ofMillis(50);
    /** How often each endpoint's load should be scraped. */
    public static final Duration SCRAPE_EVERY = Duration.ofMillis(250);

    private static final int MAX_RETRYING = 256;

    private final Clock clock;
    private final Outbox outbox = new Outbox();
    private final Reach<E> anywhere = endpoint -> true;
    private final Balancer<E> balancer;
    private final TurnQueue<E> turns;
    private final FairQueue<E> queue;
    private final StrandedCalls<E> stranded;
    private final FleetView<E> fleet;
    private final PoolDemand demand;
    /** Calls that have left the queue, and wait for room at an endpoint that they have not tried. */
    private final List<ScheduledCall<E>> retrying = new ArrayList<>();

    /** The reaches that had no room when the queue last moved, while other endpoints may have had some. */
    private final Set<Reach<E>> passedOver = new HashSet<>();

    private boolean allPassedOver;
    private final Map<WaitReason, Long> waits = new EnumMap<>(WaitReason.class);
    private QueueConfig config = QueueConfig.DEFAULT;
    private Mode mode = Mode.ENFORCE;
    private WaitReason heldBy = WaitReason.BACKEND_QUEUE;
    private int inFlight;

    private long takenBack;
    private long sampledAt;
    /** Prompts of this many tokens and more are hashed. */
    private volatile long hashedFrom = Long.MAX_VALUE;

    public PoolScheduler(Clock clock) {
        this(clock, endpoint -> true);
    }

    /** @param open whether an endpoint takes new calls. Waiting calls notice a change within a {@link #TICK}. */
    public PoolScheduler(Clock clock, Predicate<E> open) {
        this.clock = clock;
        balancer = new Balancer<>(open);
        turns = new TurnQueue<>(balancer, this::afterTurn);
        sampledAt = clock.nanos();
        queue = new FairQueue<>(this::shed, sampledAt);
        stranded = new StrandedCalls<>(queue, balancer, this::shed);
        demand = new PoolDemand(sampledAt);
        fleet = new FleetView<>(queue, turns, balancer, demand, this::takeBack, sampledAt);
    }

    /** Keeps what is queued and what was learnt. In shadow and off modes nothing is held back. */
    public void configure(QueueConfig config, Mode mode) {
        change(now -> {
            this.config = config;
            this.mode = mode;
            queue.configure(config);
            stranded.configure(config);
            turns.configure(config, mode);
            fleet.configure(config, mode, now);
            configureEndpoints();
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
            fleet.share(now);
            configureEndpoints();
        });
    }

    /** An unhealthy endpoint gets calls only when no healthy one is left to try. */
    public void setHealthy(E endpoint, boolean healthy) {
        change(endpoint, state -> state.healthy = healthy);
    }

    /** @param askedAtNanos when the scrape was sent. Without fresh ones, the endpoint's load is unknown. */
    public void observe(E endpoint, BackendLoad load, long askedAtNanos) {
        change(endpoint, state -> {
            state.law.observe(load, askedAtNanos, clock.nanos());
            state.queues = load.waiting() > 0;
        });
    }

    /** For each scrape that a collector could read. What it says holds until the next. */
    public void observe(E endpoint, BackendCache cache) {
        change(endpoint, state -> state.cache.capacity().observe(cache));
    }

    /**
     * Makes it one of a fleet, whose replicas know an endpoint by its {@code toString}. From then on, whenever a report is
     * due, write its {@link #report} and read the others' in one atomic step, and let it {@link #hear} those.
     *
     * @param replicas as last known, this one included
     */
    public void joinFleet(int replicas) {
        change(now -> fleet.join(replicas, now));
    }

    public synchronized boolean reportDue() {
        return fleet.reportDue(clock.nanos());
    }

    public synchronized PoolReport report() {
        long now = clock.nanos();
        int ready = fleet.ready(next -> standsBack(next, now) == null, now) + retrying.size();
        return fleet.report(ready, waiting(), allPassedOver, now);
    }

    /** @param reports by replica, without this one's */
    public void hear(Map<String, PoolReport> reports) {
        change(now -> fleet.hear(reports, now));
    }

    public Ticket submit(Job job, Ticket.Listener<E> listener) {
        return submit(job, anywhere, listener);
    }

    public Ticket submit(Job job, Reach<E> reach, Ticket.Listener<E> listener) {
        // Hashing a prompt takes too long to do under the lock.
        Affinity affinity = job.inputTokens() >= hashedFrom ? job.affinity().get() : Affinity.NONE;
        ScheduledCall<E> call;
        synchronized (this) {
            long now = clock.nanos();
            call = new ScheduledCall<>(this, job, reach, listener, now);
            call.affinity = affinity;
            queue.open(call, now);
            if (mode == Mode.SHADOW) {
                forecastShedding(call, now);
            }
            if (job.onlyIfIdle()) {
                placeIfIdle(call, now);
            } else if (turns.hold(call, now)) {
                noteWait(call, WaitReason.TURN);
            } else if (!queue.isEmpty() || !retrying.isEmpty() || !place(call, false, now)) {
                queue.add(call, now);
                dispatch(now);
                if (call.endpointState == null && !call.needsHealthy) {
                    noteWait(call, heldBy);
                }
                queue.trim(call, now);
                if (call.ended && heldBy == WaitReason.CONCURRENCY) {
                    fleet.noteShedAtOnce(now);
                }
            }
        }
        outbox.deliver();
        return call;
    }

    /** Whether no call waits at any replica. Without a bound on its calls, a pool cannot tell that it is idle. */
    public synchronized boolean seemsIdle() {
        return waiting() + fleet.waitingElsewhere() == 0 && !(config.enforced(mode) instanceof QueueConfig.Unlimited);
    }

    /** It never waits, and is no part of the demand, so it takes nothing from a call that is within its limits. */
    private void placeIfIdle(ScheduledCall<E> call, long now) {
        if (!seemsIdle() || !balancer.hasUntried(call) || turns.hold(call, now) || !place(call, false, now)) {
            turns.remove(call);
            close(call, Usage.NONE, false, now);
            outbox.shed(call, Refusal.of(ErrorCode.OVERLOADED, "It has no room to spare."));
        }
    }

    /** Runs the controller when it is due, gives turns, and sheds what has waited too long. */
    public void tick() {
        change(now -> {
            if (now - sampledAt >= SCRAPE_EVERY.toNanos() - TICK.toNanos() / 2) {
                sampledAt = now;
                balancer.endpointStates().forEach(state -> sample(state, now));
                demand.sample(balancer.loads(config.concurrency()), holdsBack(now), now);
            }
            fleet.tick(now);
            turns.rotate(now);
            stranded.tick(now);
            if (!queue.isEmpty()) {
                queue.expire(stalledNanos(now), now);
            }
        });
    }

    /** How many endpoints the load of all replicas needs. It is above 0 while any call waits. */
    public synchronized double demand() {
        return demand.endpointsNeeded(
                waiting() + fleet.waitingElsewhere(), balancer.endpointStates().size());
    }

    /** Counts a call that went to its fallback without being shed here. */
    public synchronized void missed() {
        demand.turnedAway();
    }

    public synchronized int inFlight() {
        return inFlight;
    }

    /** Whether any replica has a call at an endpoint, or this one has one waiting. */
    public synchronized boolean inUse() {
        return inFlight > 0 || !queue.isEmpty() || !stranded.isEmpty() || anyRunning();
    }

    public synchronized int inFlight(E endpoint) {
        EndpointState<E> state = balancer.endpointState(endpoint);
        return state == null ? 0 : state.running.size();
    }

    /** The output so far of each call at an endpoint, but for those whose clients are behind. */
    public synchronized List<Long> outputs(E endpoint) {
        EndpointState<E> state = balancer.endpointState(endpoint);
        return state == null
                ? List.of()
                : state.running.stream()
                        .filter(call -> !call.paused)
                        .map(call -> call.output)
                        .toList();
    }

    /** Leaves out the calls that are {@link #waitingForTurn}. */
    public synchronized int queued(Priority priority) {
        return queue.size(priority)
                + (int) Stream.concat(retrying.stream(), stranded.stream())
                        .filter(call -> call.priority() == priority)
                        .count();
    }

    /** This replica's calls that wait, for room or for a turn, by tenant. */
    public synchronized Map<String, Integer> waitingByTenant() {
        Map<String, Integer> waiting = new HashMap<>();
        for (Priority priority : Priority.values()) {
            queue.classQueue(priority)
                    .backlogged()
                    .forEach(tenant -> waiting.merge(tenant.name, tenant.waiting.size(), Integer::sum));
        }
        Stream.concat(turns.own().stream(), stranded.stream())
                .forEach(call -> waiting.merge(call.job.tenant(), 1, Integer::sum));
        return waiting;
    }

    public synchronized int waitingForTurn() {
        return turns.size();
    }

    /** What holds the queued calls back; null if there are none. */
    public synchronized @Nullable WaitReason heldBy() {
        return !queue.isEmpty() ? heldBy : stranded.isEmpty() ? null : WaitReason.ENDPOINT;
    }

    /** A running total of the calls that had to wait, by what first held them back. */
    public synchronized long waits(WaitReason reason) {
        return waits.getOrDefault(reason, 0L);
    }

    /** A running total of the calls that were taken back from a backend. */
    public synchronized long takenBack() {
        return takenBack;
    }

    public synchronized CacheStatus cache(E endpoint) {
        EndpointState<E> state = balancer.endpointState(endpoint);
        return state == null ? CacheStatus.UNKNOWN : state.cache.status();
    }

    /** Summed over the endpoints: calls if fixed; if adaptive, the window in unanswered input tokens; else infinite. */
    public synchronized double limit() {
        return config.concurrency() instanceof QueueConfig.Fixed fixed
                ? (double) fixed.calls() * balancer.endpointStates().size()
                : window(Priority.STANDARD);
    }

    /** The adaptive window of one priority, summed over the endpoints; infinite while nothing bounds it. */
    public synchronized double window(Priority priority) {
        long now = clock.nanos();
        return config.concurrency() instanceof QueueConfig.Adaptive
                ? balancer.endpointStates().stream()
                        .mapToDouble(state -> state.law.window(priority, now))
                        .sum()
                : Double.POSITIVE_INFINITY;
    }

    void firstToken(ScheduledCall<E> call, long tokens) {
        change(now -> {
            EndpointState<E> state = call.endpointState;
            boolean first = call.output == 0;
            call.output = tokens;
            if (state != null && first) {
                state.firstToken(call, now);
            }
        });
    }

    void retry(ScheduledCall<E> call) {
        change(now -> {
            EndpointState<E> state = call.endpointState;
            if (state == null) {
                return;
            }
            release(call, false, Usage.NONE, now);
            call.tried = new ArrayList<>(call.tried);
            call.tried.add(state);
            if (place(call, false, now)) {
                return;
            }
            if (retrying.size() < MAX_RETRYING) {
                retrying.add(call);
            } else {
                queue.shedLate(call, now);
            }
        });
    }

    void requeue(ScheduledCall<E> call) {
        change(now -> {
            EndpointState<E> state = call.endpointState;
            if (state != null) {
                release(call, false, new Usage(call.job.inputTokens(), 0, 0, true), now);
                takenBack++;
                call.timesTakenBack++;
                call.askedBack = false;
                call.tried = List.of();
                call.home = call.conversation ? state : null;
                call.warm = call.conversation;
                call.submittedAt = now;
                call.waitReason = WaitReason.HEADROOM;
                queue.add(call, now);
            }
        });
    }

    void end(ScheduledCall<E> call, boolean completed, Usage usage) {
        change(now -> {
            if (!call.ended) {
                if (completed) {
                    demand.served(call.job.retries() > 0);
                }
                release(call, completed, usage, now);
                retrying.remove(call);
                stranded.remove(call);
                turns.remove(call);
                close(call, usage, false, now);
            }
        });
    }

    private void configureEndpoints() {
        balancer.endpointStates().forEach(state -> state.configure(config));
        hashedFrom = balancer.endpointStates().size() > 1
                ? 0
                : config.concurrency() instanceof QueueConfig.Adaptive ? CacheModel.LONG_TOKENS : Long.MAX_VALUE;
    }

    private void change(E endpoint, Consumer<EndpointState<E>> change) {
        change(now -> {
            EndpointState<E> state = balancer.endpointState(endpoint);
            if (state != null) {
                change.accept(state);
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

    private void afterTurn(ScheduledCall<E> call) {
        queue.add(call, clock.nanos());
    }

    private void noteWait(ScheduledCall<E> call, WaitReason reason) {
        call.waitReason = reason;
        waits.merge(reason, 1L, Long::sum);
    }

    private void dispatch(long now) {
        if (!retrying.isEmpty()) {
            retrying.removeIf(call -> shedIfOverdue(call, now) || place(call, false, now));
        }
        passedOver.clear();
        allPassedOver = false;
        while (!queue.isEmpty()) {
            ScheduledCall<E> owed = queue.owed(now);
            owed = owed != null && passedOver.contains(owed.reach) ? null : owed;
            ScheduledCall<E> next =
                    owed != null ? owed : passedOver.isEmpty() ? queue.next(now) : queue.nextBesides(passedOver, now);
            if (next == null) {
                allPassedOver = true;
                return;
            }
            if (turns.lostItsPlace(next)) {
                queue.remove(next);
                turns.add(next);
                next.waitReason = WaitReason.TURN;
            } else if (!shedIfOverdue(next, now) && !place(next, owed != null, now)) {
                if (!balancer.restricts(next)) {
                    return;
                }
                passedOver.add(next.reach);
            }
        }
    }

    private boolean shedIfOverdue(ScheduledCall<E> call, long now) {
        boolean overdue = mode == Mode.ENFORCE && queue.overdue(call, now);
        if (overdue) {
            queue.shedLate(call, now);
        }
        return overdue;
    }

    /**
     * Starts the call, or takes it out of the queue if it has nowhere to go. False if it has to wait for room.
     *
     * @param owed whether its priority has earned this turn, so that it goes wherever the highest waiting one would
     */
    private boolean place(ScheduledCall<E> call, boolean owed, long now) {
        QueueConfig.Concurrency enforced = config.enforced(mode);
        WaitReason others = owed || enforced instanceof QueueConfig.Unlimited || !call.tried.isEmpty()
                ? null
                : standsBack(call, now);
        if (others != null) {
            heldBy = others;
            return false;
        }
        EndpointState<E> state = balancer.choose(call, enforced, owed ? queue.highestWaiting() : call.priority(), now);
        if (state != null) {
            if (!state.occupancy.enter(state.mostCalls(enforced))) {
                heldBy = WaitReason.CONCURRENCY;
                return false;
            }
            if (call.tried.isEmpty()) {
                queue.started(call, owed, now);
            }
            balancer.send(call, state, owed, now);
            inFlight++;
            outbox.start(call, state.endpoint);
        } else if (balancer.hasUntried(call)) {
            heldBy = balancer.objection();
            return false;
        } else if (call.reach.waits() && mode == Mode.ENFORCE) {
            if (!call.needsHealthy) {
                noteWait(call, WaitReason.ENDPOINT);
            }
            stranded.add(call, now);
        } else if (call.tried.isEmpty()) {
            stranded.refuse(call, now);
        } else {
            shed(call, Refusal.of(ErrorCode.UPSTREAM_ERROR, "No endpoint could be reached."));
        }
        return true;
    }

    /** Why other calls than those in this queue go first; null if none do. An idle pool waits for no one. */
    private @Nullable WaitReason standsBack(ScheduledCall<E> call, long now) {
        WaitReason reason = queue.outranked(call.priority(), now)
                ? WaitReason.HEADROOM
                : queue.classQueue(call.priority()).isAhead(call.tenant()) ? WaitReason.SHARE : null;
        return reason != null && (inFlight > 0 || anyRunning()) ? reason : null;
    }

    private boolean anyRunning() {
        return balancer.endpointStates().stream().anyMatch(state -> state.calls() > 0);
    }

    private void forecastShedding(ScheduledCall<E> call, long now) {
        if (balancer.hasUntried(call) && balancer.choose(call, config.concurrency(), call.priority(), now) == null) {
            double wait = balancer.endpointStates().stream()
                    .filter(state -> state.healthy)
                    .mapToDouble(state -> state.backlogNanos(config.concurrency()))
                    .min()
                    .orElse(0);
            if (wait >= config.usualWait(call.priority()).toNanos()) {
                call.shadowRefusal = queue.late(call, wait, now);
            }
        }
    }

    private double stalledNanos(long now) {
        return balancer.endpointStates().stream()
                .filter(balancer::works)
                .mapToDouble(state -> Math.min(state.stalledNanos(now), (double) (now - fleet.startedElsewhereAt())))
                .min()
                .orElse(Double.POSITIVE_INFINITY);
    }

    private void sample(EndpointState<E> state, long now) {
        for (ScheduledCall<E> call : state.running) {
            queue.charge(call, call.job.inputTokens(), call.output);
        }
        state.law.sample(now);
        Priority blocked = TakeBacks.blocked(state, now);
        if (blocked != Priority.BATCH) {
            state.blocked.merge(blocked, 1L, Long::sum);
            takeBack(blocked, state);
        }
    }

    private boolean holdsBack(long now) {
        return (fleet.anyoneQueues() && !allPassedOver) || turns.size() > 0 || queue.shedding(now);
    }

    private int waiting() {
        return queue.size() + retrying.size() + stranded.size() + turns.size();
    }

    private void takeBack(Priority blocked, EndpointState<E> state) {
        if (config.adapts(mode)) {
            TakeBacks.inTheWayOf(blocked, state, clock.nanos()).forEach(outbox::takeBack);
        }
    }

    private void release(ScheduledCall<E> call, boolean completed, Usage usage, long now) {
        EndpointState<E> state = call.endpointState;
        if (state != null) {
            state.release(call, completed, usage, now);
            inFlight--;
        }
    }

    private void shed(ScheduledCall<E> call, Refusal refusal) {
        if (call.job.retries() == 0) {
            demand.turnedAway();
        }
        close(call, Usage.NONE, refusal.code() == ErrorCode.OVERLOADED, clock.nanos());
        outbox.shed(call, refusal);
    }

    private void close(ScheduledCall<E> call, Usage usage, boolean overloaded, long now) {
        call.ended = true;
        if (call.claimed != null) {
            call.claimed.release();
        }
        queue.charge(call, usage.inputTokens(), usage.outputTokens());
        queue.close(call, overloaded, now);
    }
}
