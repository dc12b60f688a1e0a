package io.olc.call;

import io.olc.decision.Verdict;
import io.olc.limit.Demand;
import io.olc.llm.Api;
import io.olc.llm.answer.Meter;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Usage;
import io.olc.usage.Outcome;
import java.util.Objects;

/** What a call costs, by how it ended. */
final class Charges {
    /** @param counted whether request limits count the call */
    record Charge(Outcome outcome, boolean counted, Usage usage) {}

    static final Charge NOT_SERVED = new Charge(Outcome.FAILED, true, Usage.NONE);

    private Charges() {}

    static Charge of(Ending ending, Verdict verdict, long nowNanos) {
        long input = verdict.demand().inputTokens();
        if (ending instanceof Ending.Answered answered) {
            return new Charge(
                    answered.delivered() ? Outcome.COMPLETED : Outcome.FAILED,
                    true,
                    answered.meter().usage(input));
        }
        if (ending instanceof Ending.CutShort cut) {
            Outcome outcome = cut.cause() == Ending.Cause.CLIENT_LEFT ? Outcome.CANCELLED : Outcome.FAILED;
            return new Charge(
                    outcome,
                    true,
                    usage(cut, Objects.requireNonNull(verdict.facts().request()), input, nowNanos));
        }
        if (ending instanceof Ending.PassedOn passed) {
            boolean reported = passed.reportedCost() >= 0;
            return new Charge(
                    passed.outcome(),
                    true,
                    new Usage(
                            reported ? passed.reportedCost() : input,
                            0,
                            0,
                            !reported && verdict.demand().metered()));
        }
        if (ending instanceof Ending.AnsweredHere) {
            return new Charge(Outcome.COMPLETED, true, Usage.NONE);
        }
        return ending instanceof Ending.NotServed
                ? NOT_SERVED
                : new Charge(
                        ending instanceof Ending.LeftEarly ? Outcome.CANCELLED : Outcome.REFUSED, false, Usage.NONE);
    }

    /** A recording costs tokens too if its route gives it a cost. */
    static Charge withRouteCost(Charge charge, Call call) {
        Demand demand = call.verdict().demand();
        LlmRequest request = call.facts().request();
        Usage usage = charge.usage();
        if (request == null
                || !request.api().takesAudio()
                || !demand.metered()
                || call.attempt() == null
                || (charge.outcome() != Outcome.COMPLETED && usage.audioSeconds() == 0)) {
            return charge;
        }
        boolean reported = call.reportedCost() >= 0;
        long tokens = reported ? call.reportedCost() : demand.inputTokens();
        return new Charge(
                charge.outcome(),
                charge.counted(),
                new Usage(tokens, 0, 0, usage.estimated() || !reported, usage.audioSeconds()));
    }

    private static Usage usage(Ending.CutShort cut, LlmRequest request, long input, long nowNanos) {
        Api api = request.api();
        Meter meter = cut.meter();
        Ending.Cause cause = cut.cause();
        boolean sawOutput = meter != null && meter.sawOutput();
        if (api.takesAudio() && (sawOutput || cause == Ending.Cause.CLIENT_LEFT)) {
            return meter == null ? Usage.ofAudio(request.audioSeconds(), true) : meter.usage(input);
        }
        boolean document = meter != null && !meter.isStream();
        boolean inDoubt = cause == Ending.Cause.BACKEND_SILENT || cause == Ending.Cause.BACKEND_FAILED;
        long output = cut.unseen().total(meter, document || !inDoubt, nowNanos);
        boolean stoppedByUs = cause == Ending.Cause.STOPPED_AT_WORK || cause == Ending.Cause.BACKEND_SILENT;
        if (!api.costsTokens() || !(sawOutput || cause == Ending.Cause.CLIENT_LEFT || (stoppedByUs && output > 0))) {
            return Usage.NONE;
        }
        Usage nothing = sawOutput || !api.generates() ? null : cut.unseen().beforeFirstToken(nowNanos);
        if (nothing != null) {
            return nothing;
        }
        Usage seen = meter == null ? new Usage(input, 0, 0, true) : meter.usage(input);
        return output <= seen.outputTokens() || (document && !seen.estimated())
                ? seen
                : new Usage(seen.inputTokens(), seen.cachedTokens(), output, true);
    }
}
