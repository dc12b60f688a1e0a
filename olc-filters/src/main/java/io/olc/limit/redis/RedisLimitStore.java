package io.olc.limit.redis;

import io.olc.limit.Bounds;
import io.olc.limit.Counter;
import io.olc.limit.JoinedResults;
import io.olc.limit.Limit;
import io.olc.limit.LimitStore;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.limit.local.CounterTable;
import io.olc.limit.redis.SharedCounter.Reservation;
import io.olc.model.Clock;
import io.olc.model.settings.RedisConfig;
import io.olc.redis.RedisLink;
import io.olc.redis.Script;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** Limits for all replicas together, and what each does alone while Redis is away. */
public final class RedisLimitStore implements LimitStore {
    /** How often {@link #tick} must be called. */
    public static final Duration TICK = Duration.ofMillis(100);

    /** A lease is 10 s, so it survives two missed renewals. */
    private static final long RENEW_EVERY_NANOS = 3_000_000_000L;

    /** All at once, a Cluster's batchers could keep Redis busy past the timeout, and each recovery would do it again. */
    private static final int RESTORED_PER_TICK = 1000;

    private final RedisConfig.OnFailure onFailure;
    private final CounterTable table;
    private final ShardBatchers batchers;
    private final List<SharedCounter> leased = new ArrayList<>();
    private final AtomicBoolean recovered = new AtomicBoolean();
    private final Deque<SharedQuota> toRestore = new ArrayDeque<>();
    private boolean restoreDue;
    private long renewedAtNanos = System.nanoTime();

    public RedisLimitStore(RedisLink link, RedisConfig config) {
        this(link, config, link.clock(), Script.of("clock.lua"));
    }

    RedisLimitStore(RedisLink link, RedisConfig config, Clock clock, Script time) {
        this.onFailure = config.onFailure();
        this.table = new CounterTable(clock, CounterTable.maxForHeap(), SharedCounter::of);
        this.batchers = new ShardBatchers(table, link, clock, config.timeout(), time);
        link.onRecovery(() -> recovered.set(true));
    }

    @Override
    public CompletableFuture<Result> take(List<Counter> counters, Tokens reservation) {
        List<CompletableFuture<Result>> parts = new ArrayList<>(1);
        synchronized (table) {
            long now = batchers.clock.epochMillis();
            Take whole = new Take(reservation);
            counters.forEach(counter -> whole.add((SharedCounter) table.find(counter, now), counter.limit()));
            if (whole.refusedJustNow(now)) {
                return CompletableFuture.completedFuture(new Result(whole.views(now), null));
            }
            whole.byBatcher().forEach((batcher, take) -> parts.add(batcher.askOrDecide(take)));
        }
        return parts.stream()
                .reduce((first, second) -> first.thenCombine(second, JoinedResults::both))
                .orElseThrow();
    }

    @Override
    public CompletableFuture<List<Reading>> peek(List<Counter> counters, Tokens reservation) {
        synchronized (table) {
            return JoinedResults.inOrder(counters.stream()
                    .map(counter -> send(peekAt(counter, reservation)))
                    .toList());
        }
    }

    @Override
    public CompletableFuture<Reading> grant(Counter counter, long amount) {
        synchronized (table) {
            PendingRead peek = peekAt(counter, Tokens.NONE);
            SharedQuota quota = (SharedQuota) peek.counters.get(0);
            if (!batchers.of(quota.tag()).open()) {
                return CompletableFuture.failedFuture(new IllegalStateException("Redis is away; nothing was granted."));
            }
            quota.grant(amount);
            return send(peek).thenApply(readings -> {
                if (!peek.fromRedis()) {
                    throw new IllegalStateException(
                            "Redis did not answer. The grant takes effect when it is back; do not repeat it.");
                }
                return readings.get(0);
            });
        }
    }

    private PendingRead peekAt(Counter counter, Tokens reservation) {
        PendingRead peek = new PendingRead(batchers, reservation);
        peek.add((SharedCounter) table.find(counter, batchers.clock.epochMillis()), counter.limit());
        return peek;
    }

    private CompletableFuture<List<Reading>> send(PendingRead peek) {
        return batchers.of(peek.counters.get(0).tag()).askOrDecide(peek);
    }

    /** Renews leases, and catches up after an outage. Call it off the event loops. */
    public synchronized void tick() {
        // Redis may have come back without its leases and quotas.
        boolean justRecovered = recovered.getAndSet(false);
        restoreDue |= justRecovered;
        restoreSomeQuotas();
        synchronized (table) {
            if (justRecovered || System.nanoTime() - renewedAtNanos >= RENEW_EVERY_NANOS) {
                renewedAtNanos = System.nanoTime();
                leased.forEach(counter -> counter.listedForRenewal = counter.hasHolders());
                leased.removeIf(counter -> !counter.listedForRenewal);
                leased.forEach(batchers::tell);
            }
            batchers.wakeAll();
        }
    }

    private void restoreSomeQuotas() {
        if (restoreDue && toRestore.isEmpty()) {
            restoreDue = false;
            table.forEach(state -> {
                if (state instanceof SharedQuota quota) {
                    toRestore.add(quota);
                }
            });
        }
        synchronized (table) {
            for (int i = 0; i < RESTORED_PER_TICK && !toRestore.isEmpty(); i++) {
                SharedQuota quota = toRestore.remove();
                // A batcher that is closed will recover, and that starts another round.
                if (batchers.link.available(quota.name())) {
                    batchers.tell(quota);
                }
            }
        }
    }

    /** Whether Redis has all that this replica had to tell it. */
    public boolean caughtUp() {
        synchronized (table) {
            return batchers.idle();
        }
    }

    /** Whether any limit is being decided without Redis. */
    public boolean degraded() {
        synchronized (table) {
            return batchers.link.degraded() || batchers.anyInDoubt();
        }
    }

    /** This replica's views of the counters. */
    public CounterTable table() {
        return table;
    }

    private final class Take extends PendingRequest<Result> {
        Take(Tokens reservation) {
            super(reservation);
        }

        Map<ShardBatcher, Take> byBatcher() {
            if (!batchers.link.cluster()) {
                return Map.of(batchers.of(0), this);
            }
            Map<ShardBatcher, Take> takes = new HashMap<>(4);
            for (int i = 0; i < counters.size(); i++) {
                takes.computeIfAbsent(batchers.of(counters.get(i).tag()), batcher -> new Take(reservation))
                        .add(counters.get(i), limits.get(i));
            }
            return takes;
        }

        boolean refusedJustNow(long nowMillis) {
            for (int i = 0; i < counters.size(); i++) {
                Limit limit = limits.get(i);
                if (!limit.shadow()
                        && counters.get(i).remembersRefusal(nowMillis)
                        && !counters.get(i)
                                .readView(limit, reservation, nowMillis)
                                .fits()) {
                    return true;
                }
            }
            return false;
        }

        List<Reading> views(long nowMillis) {
            List<Reading> views = new ArrayList<>(counters.size());
            for (int i = 0; i < counters.size(); i++) {
                views.add(counters.get(i).readView(limits.get(i), reservation, nowMillis));
            }
            return views;
        }

        @Override
        Result answered(List<Reading> readings, long nowMillis, boolean late) {
            Result result = hold(readings, 0, nowMillis);
            Hold hold = result.hold();
            if (late && hold != null) {
                hold.refund();
            }
            for (int i = 0; i < counters.size() && hold == null && !late; i++) {
                if (!readings.get(i).fits()) {
                    counters.get(i).rememberRefusal(readings.get(i), needed(limits.get(i)), nowMillis);
                }
            }
            return result;
        }

        @Override
        Result withoutRedis() {
            if (onFailure == RedisConfig.OnFailure.DENY && !limits.stream().allMatch(Limit::shadow)) {
                return new Result(List.of(), null);
            }
            long now = batchers.clock.epochMillis();
            int replicas = batchers.link.replicas();
            List<Reading> readings = new ArrayList<>(counters.size());
            for (int i = 0; i < counters.size(); i++) {
                Limit limit = limits.get(i);
                Reading share = counters.get(i).readShare(limit, reservation, replicas, now);
                readings.add(onFailure == RedisConfig.OnFailure.ALLOW ? share.fitting() : share);
            }
            return hold(readings, replicas, now);
        }

        /** @param localShares 0 if Redis has taken what the readings allow; else this takes it, so many times over */
        private Result hold(List<Reading> readings, int localShares, long nowMillis) {
            boolean allFit = true;
            for (Reading reading : readings) {
                if (!reading.fits() && !reading.limit().shadow()) {
                    return new Result(readings, null);
                }
                allFit &= reading.fits();
            }
            SharedHold hold = new SharedHold(batchers);
            for (int i = 0; i < counters.size(); i++) {
                Limit limit = limits.get(i);
                if (allFit || !limit.shadow()) {
                    hold.add(stake(counters.get(i), limit, localShares, nowMillis));
                }
            }
            return new Result(readings, hold);
        }

        private Reservation stake(SharedCounter counter, Limit limit, int localShares, long nowMillis) {
            Reservation stake = new Reservation(counter, limit, Bounds.of(limit, reservation), localShares);
            counter.join();
            counter.taken(stake, amount(limit), nowMillis);
            if (localShares > 0) {
                batchers.tell(counter);
            }
            stake.charged = amount(limit);
            if (counter.leased() && !counter.listedForRenewal) {
                counter.listedForRenewal = true;
                leased.add(counter);
            }
            return stake;
        }
    }
}
