package io.olc.replay;

import static java.util.Objects.requireNonNull;

import io.olc.decision.Routes;
import io.olc.decision.Snapshot;
import io.olc.decision.Verdict;
import io.olc.limit.Counter;
import io.olc.limit.Demand;
import io.olc.limit.LimitResult;
import io.olc.limit.Permit;
import io.olc.limit.WaitingRoom;
import io.olc.limit.local.LocalLimitStore;
import io.olc.model.ErrorCode;
import io.olc.model.ManualClock;
import io.olc.model.Refusal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Takes past calls, in order, through a draft's decisions and limits. */
final class Rerun {
    private static final int CALLS_BETWEEN_SWEEPS = 10_000;

    private final Coverage coverage;
    private final DraftDecider decider;
    private final UsualWork usual = new UsualWork();
    private final StopCounts counts = new StopCounts();
    private final Instant start;
    private final ManualClock clock;
    private final VirtualLoop loop;
    private final LocalLimitStore store;
    private final WaitingRoom room;
    private long lastMillis;
    private long calls;
    private long unreached;
    private long old;
    private long guessed;

    Rerun(Snapshot draft, Coverage coverage, Instant start) {
        this.coverage = coverage;
        this.start = start;
        decider = new DraftDecider(draft);
        clock = new ManualClock(start);
        loop = new VirtualLoop(clock);
        store = new LocalLimitStore(clock);
        room = new WaitingRoom(store, clock);
    }

    void play(PastCall call) {
        lastMillis = PastCall.decidedAtMillis(call.record());
        if (!call.reachedRules()) {
            unreached++;
            return;
        }
        loop.runUntil(lastMillis, call.position());
        if (++calls % CALLS_BETWEEN_SWEEPS == 0) {
            store.sweep();
        }
        old += call.record().decision() == null ? 1 : 0;
        Set<String> leftOut = coverage.leftOutFor(call.record());
        Stop then = call.stop();
        Stop unjudged = then != null && leftOut.contains(then.rule()) ? then : null;
        if (unjudged != null && unjudged.effect() == Stop.Effect.REFUSED) {
            counts.add(call, unjudged);
            return;
        }
        CallWork work = usual.of(call);
        Verdict verdict = decider.decide(call, work, leftOut);
        if (verdict.refusal() != null) {
            counts.add(call, Stop.of(verdict.refusal(), Stop.Effect.REFUSED));
        } else {
            limit(call, work, verdict, unjudged != null ? unjudged : Stop.inShadow(verdict.shadowRefusal()));
        }
    }

    /** @param otherwise what counts for the call if no limit stops it */
    private void limit(PastCall call, CallWork work, Verdict verdict, @Nullable Stop otherwise) {
        List<Counter> counters = isOwnAnswer(call, verdict) ? List.of() : verdict.counters();
        if (counters.isEmpty()) {
            counts.add(call, otherwise);
            return;
        }
        Demand demand = verdict.demand().fittedTo(counters);
        var applicant = new WaitingRoom.Applicant(
                verdict.facts().caller().tenant(), counters, demand, loop, () -> false, clock.nanos(), () -> false);
        var decided = room.decide(applicant);
        // As a task of the loop, so that a failure ends the replay and is not kept in a future.
        var unused = decided.whenComplete(
                (result, failure) -> loop.execute(() -> run(call, work, demand, decided.join(), otherwise)));
    }

    /** The gateway answers such a call before the limits. */
    private static boolean isOwnAnswer(PastCall call, Verdict verdict) {
        Refusal then = call.record().refusal();
        return Routes.isDefault(verdict.facts().route())
                && call.api() == null
                && (call.record().ownAnswer() || (then != null && then.code() == ErrorCode.ACCESS_DENIED));
    }

    private void run(PastCall call, CallWork work, Demand demand, LimitResult result, @Nullable Stop otherwise) {
        Permit permit = result.permit();
        if (permit == null) {
            counts.add(call, Stop.of(requireNonNull(result.refusal()), Stop.Effect.REFUSED));
            return;
        }
        guessed += call.wasTurnedAway() ? 1 : 0;
        Stop uncut = result.shadowRefusal() == null || Stop.harms(otherwise)
                ? otherwise
                : Stop.inShadow(result.shadowRefusal());
        new VirtualCall(
                        call,
                        work,
                        demand,
                        permit,
                        loop,
                        clock.epochMillis(),
                        cut -> counts.add(call, cut == null ? uncut : Stop.of(cut, Stop.Effect.CUT)))
                .start();
    }

    ReplayReport finish(List<String> givenNotes) {
        loop.runAll();
        List<String> notes = new ArrayList<>(givenNotes);
        notes.add("Every counter starts empty at the first call, and no grant is known. Pools are not replayed.");
        if (guessed > 0) {
            notes.add(
                    "Calls that were refused then and pass the draft's limits: " + guessed
                            + ". Each is taken to be like its tenant's recent calls. Some may have been retries, which would not have been sent.");
        }
        if (unreached > 0) {
            notes.add("Calls left out, which ended for a reason other than the rules, such as a wrong key: " + unreached
                    + ".");
        }
        if (old > 0) {
            notes.add(
                    "Records from version 0.1.0: " + old
                            + ". They do not tell what a call reserved or whether it streamed, so each reserves what it used, and is not cut.");
        }
        if (!decider.unusedRoutes().isEmpty()) {
            notes.add("A call keeps the route that it had, and none had " + String.join(" or ", decider.unusedRoutes())
                    + ".");
        }
        if (store.overflows() > 0) {
            notes.add(
                    "The heap was too small for all counters, so some calls shared one and may be refused wrongly. Raise -Xmx.");
        }
        return counts.report(start, Instant.ofEpochMilli(lastMillis), coverage.unjudged(), notes);
    }
}
