package io.olc.call;

import io.olc.decision.Routes;
import io.olc.decision.Target;
import io.olc.decision.Verdict;
import io.olc.limit.Counter;
import io.olc.limit.Demand;
import io.olc.limit.LimitStore;
import io.olc.limit.Permit;
import io.olc.limit.Tokens;
import io.olc.limit.WaitingRoom;
import io.olc.model.Clock;
import io.olc.model.Refusal;
import io.olc.model.Unit;
import io.olc.pool.Pool;
import io.olc.usage.Progress;
import io.olc.usage.UsageTotals;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Takes every limit of a call's verdict, or none. */
public final class Limiter {
    private final UsageTotals totals;
    private final Clock clock;
    private final WaitingRoom room;

    public Limiter(LimitStore store, UsageTotals totals, Clock clock) {
        this.room = new WaitingRoom(store, clock);
        this.totals = totals;
        this.clock = clock;
    }

    /** Calls that wait for a rate, a slot or room in a quota. */
    public int waiting() {
        return room.waiting();
    }

    /** Runs and completes on the call's loop. It is not to be cancelled: a permit that comes too late has to go back. */
    public CompletableFuture<Optional<Refusal>> take(Call call) {
        Verdict verdict = call.verdict();
        List<Counter> counters = verdict.refusal() == null ? verdict.counters() : List.of();
        if (counters.isEmpty()) {
            return CompletableFuture.completedFuture(Optional.ofNullable(verdict.refusal()));
        }
        Demand demand = verdict.demand().fittedTo(counters);
        var applicant = new WaitingRoom.Applicant(
                verdict.facts().caller().tenant(),
                counters,
                demand,
                call.loop(),
                call::ended,
                call.askedLimitsAt(clock),
                poolSeemsIdle(call));
        return room.decide(applicant).thenApply(decision -> {
            call.limited(decision);
            verdict.rules().forEach(rule -> rule.observe(decision.readings(), demand));
            Permit permit = decision.permit();
            if (permit != null) {
                permit.saveProgress(clock, used -> totals.add(progress(call, used)));
            }
            return Optional.ofNullable(decision.refusal());
        });
    }

    /**
     * As {@link #take}, for the verdict on a whole upload. It keeps its permit if that will do: it has a slot of its pool, so
     * a call that took its turn at a rule could wait for it, and it for that call.
     */
    public CompletableFuture<Optional<Refusal>> takeForWhole(Call call, Verdict whole) {
        Permit permit = call.permit();
        Supplier<CompletableFuture<Optional<Refusal>>> afresh = () -> {
            call.decided(whole);
            return take(call);
        };
        if (permit == null
                || whole.refusal() != null
                || !whole.counters().equals(call.verdict().counters())) {
            return afresh.get();
        }
        call.confirmed(whole);
        return permit.reprice(whole.demand())
                .thenComposeAsync(
                        fits -> fits ? CompletableFuture.completedFuture(Optional.empty()) : afresh.get(), call.loop());
    }

    /** The pool has the last word. A call that it has sent back does not ask it again at once. */
    private static BooleanSupplier poolSeemsIdle(Call call) {
        Target target = call.verdict().target();
        Pool pool = target == null || !Routes.toPool(call.facts().route()) ? null : target.pool();
        BackendAttempt earlier = call.attempt();
        var sentBack = new AtomicBoolean(earlier != null && earlier.endpoint() == null);
        return () ->
                pool != null && !sentBack.getAndSet(false) && pool.scheduler().seemsIdle();
    }

    private static Progress progress(Call call, Tokens used) {
        Verdict verdict = call.verdict();
        return new Progress(
                verdict.facts().startMillis(),
                call.id(),
                verdict.facts().caller().tenant(),
                verdict.tags().model(),
                verdict.modelKnown(),
                verdict.tags().servedModel(),
                used.input(),
                used.output(),
                used.in(Unit.SPEND));
    }
}
