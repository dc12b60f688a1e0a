package io.olc.limit;

import io.olc.model.Clock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * Decides calls, and tries again for those that need not be refused yet. A rule may let them wait in {@link WaitingLines}, or
 * lift its rates. Any call waits briefly if only running calls' bounds keep it out of a quota; it has to look again and
 * again, since those calls may end on any replica. Thread-safe.
 */
public final class WaitingRoom {
    private static final int PLACES = 1024;
    private static final int PLACES_PER_TENANT = 256;
    private static final long MAX_WAIT_NANOS = 60_000_000_000L;

    /** A call gives up sooner if nothing has been spent for this long, since no call is ending to make room. */
    private static final long MAX_STANDSTILL_NANOS = 5_000_000_000L;

    private static final long MAX_MILLIS_BETWEEN_LOOKS = 200;

    /**
     * @param loop the call's own thread, on which its decision completes
     * @param gone whether the call has ended meanwhile
     * @param sinceNanos when it first asked, which is its place in any line
     * @param poolSeemsIdle asked each time that it is past rates which may be lifted
     */
    public record Applicant(
            String tenant,
            List<Counter> counters,
            Demand demand,
            ScheduledExecutorService loop,
            BooleanSupplier gone,
            long sinceNanos,
            BooleanSupplier poolSeemsIdle) {
        private Applicant without(Predicate<Limit> dropped) {
            return new Applicant(
                    tenant,
                    counters.stream()
                            .filter(counter -> !dropped.test(counter.limit()))
                            .toList(),
                    demand,
                    loop,
                    gone,
                    sinceNanos,
                    poolSeemsIdle);
        }

        private boolean has(Predicate<Limit> wanted) {
            for (Counter counter : counters) {
                if (wanted.test(counter.limit())) {
                    return true;
                }
            }
            return false;
        }
    }

    /** One call's steps follow each other, though not on one thread. */
    private static final class Patience {
        private final long sinceNanos;
        private long movedAtNanos;
        private long spent = -1;

        Patience(long nowNanos) {
            sinceNanos = nowNanos;
            movedAtNanos = nowNanos;
        }

        void see(long spentNow, long nowNanos) {
            movedAtNanos = spent >= 0 && spentNow != spent ? nowNanos : movedAtNanos;
            spent = spentNow;
        }

        boolean isOut(long nowNanos) {
            return nowNanos - movedAtNanos >= MAX_STANDSTILL_NANOS || nowNanos - sinceNanos >= MAX_WAIT_NANOS;
        }
    }

    private final LimitStore store;
    private final Clock clock;
    private final Places places = new Places(PLACES, PLACES_PER_TENANT);
    private final WaitingLines lines;

    public WaitingRoom(LimitStore store, Clock clock) {
        this.store = store;
        this.clock = clock;
        this.lines = new WaitingLines(clock);
    }

    public CompletableFuture<LimitResult> decide(Applicant call) {
        if (call.has(Limit::waits)) {
            return lines.decide(call, () -> attempt(call));
        }
        return call.has(Limit::lifts) ? attempt(call) : withinBounds(call);
    }

    /** Where only rates that may be lifted refuse the call, it is decided again without them. */
    private CompletableFuture<LimitResult> attempt(Applicant call) {
        return sparingSession(call).thenCompose(result -> {
            List<Limit> past = result.objections().stream().map(Reading::limit).toList();
            if (past.isEmpty() || !past.stream().allMatch(Limit::lifts) || !call.poolSeemsIdle.getAsBoolean()) {
                return CompletableFuture.completedFuture(result);
            }
            return attempt(call.without(limit -> limit.lifts()
                            && past.stream().anyMatch(it -> it.owner().equals(limit.owner()))))
                    .thenApply(LimitResult::asOverLimit);
        });
    }

    /** Each try counts as an arrival in the call's session, and moves its window, so it looks before it tries. */
    private CompletableFuture<LimitResult> sparingSession(Applicant call) {
        if (!call.has(limit -> limit.kind() == Limit.Kind.WINDOW)) {
            return withinBounds(call);
        }
        List<Counter> gentle = call.without(limit -> !limit.waits() && !limit.lifts()).counters;
        return store.peek(gentle, call.demand.reservation())
                .thenComposeAsync(
                        readings -> readings.stream().allMatch(Reading::fits)
                                ? withinBounds(call)
                                : CompletableFuture.completedFuture(
                                        LimitResult.of(new LimitStore.Result(readings, null), call.demand)),
                        call.loop);
    }

    private CompletableFuture<LimitResult> withinBounds(Applicant call) {
        return take(call).thenCompose(first -> {
            if (!first.worthWaiting(call.demand)) {
                return CompletableFuture.completedFuture(first);
            }

            return places.enter(call.tenant)
                    ? await(call, first, new Patience(clock.nanos()))
                            .whenComplete((last, error) -> places.leave(call.tenant))
                    : CompletableFuture.completedFuture(first);
        });
    }

    public int waiting() {
        return places.taken() + lines.waiting();
    }

    private CompletableFuture<LimitResult> take(Applicant call) {
        CompletableFuture<LimitStore.Result> result = store.take(call.counters, call.demand.reservation());
        return result.isDone()
                ? CompletableFuture.completedFuture(LimitResult.of(result.join(), call.demand))
                : result.thenApplyAsync(taken -> LimitResult.of(taken, call.demand), call.loop);
    }

    private CompletableFuture<LimitResult> await(Applicant call, LimitResult last, Patience patience) {
        if (!last.worthWaiting(call.demand) || call.gone.getAsBoolean() || patience.isOut(clock.nanos())) {
            return CompletableFuture.completedFuture(last);
        }
        return pause(call)
                .thenCompose(over -> stillHeld(call, patience))
                .thenComposeAsync(held -> held ? CompletableFuture.completedFuture(last) : take(call), call.loop)
                .thenCompose(next -> await(call, next, patience));
    }

    /** Uneven, so that calls that came together do not all look together, and leave the quota idle in between. */
    private static CompletableFuture<Void> pause(Applicant call) {
        CompletableFuture<Void> over = new CompletableFuture<>();
        long millis = ThreadLocalRandom.current().nextLong(MAX_MILLIS_BETWEEN_LOOKS + 1);
        call.loop.schedule(() -> over.complete(null), millis, TimeUnit.MILLISECONDS);
        return over;
    }

    /** Only looks: each try would count as an arrival in the call's session, and move its window. */
    private CompletableFuture<Boolean> stillHeld(Applicant call, Patience patience) {
        Tokens reservation = call.demand.reservation();
        List<Counter> quotas = call.counters.stream()
                .filter(it ->
                        it.limit().kind() == Limit.Kind.QUOTA && !it.limit().shadow())
                .toList();
        return store.peek(quotas, reservation).thenApply(readings -> {
            patience.see(readings.stream().mapToLong(Reading::spent).sum(), clock.nanos());
            return readings.stream().anyMatch(it -> !it.fits() && it.heldByBounds(reservation));
        });
    }
}
