package io.olc.filter;

import io.olc.llm.LlmRequest;
import io.olc.llm.Meter;
import io.olc.model.Usage;
import io.olc.usage.Outcome;
import java.util.Objects;

/** What a call costs, by how it ended. */
final class Charges {
    /** @param counted whether request limits count the call */
    record Charge(Outcome outcome, boolean counted, Usage usage) {}

    private static final Charge REFUSED = new Charge(Outcome.REFUSED, false, Usage.NONE);
    private static final Charge LEFT_EARLY = new Charge(Outcome.CANCELLED, false, Usage.NONE);
    private static final Charge ANSWERED_HERE = new Charge(Outcome.COMPLETED, true, Usage.NONE);
    private static final Charge FAILED = new Charge(Outcome.FAILED, true, Usage.NONE);

    private final Demands demands;

    Charges(Demands demands) {
        this.demands = demands;
    }

    Charge of(Call call, boolean clientLeft, int status, long nowNanos) {
        Dispatch dispatch = call.dispatch;
        if (dispatch != null && dispatch.sent()) {
            return ofInference(call, dispatch, clientLeft, nowNanos);
        }
        if (call.passedOn) {
            return ofPassedOn(call, clientLeft, status);
        }
        if (clientLeft) {
            return LEFT_EARLY;
        }
        if (dispatch != null && call.refusal != null && call.refusal.code().status() >= 500) {
            return FAILED;
        }
        return call.refusal != null || status >= 400 ? REFUSED : ANSWERED_HERE;
    }

    private static Charge ofPassedOn(Call call, boolean clientLeft, int status) {
        if (call.refusal != null && call.refusal.code().status() < 500) {
            return REFUSED;
        }
        if (status >= 400 && status != Settlement.CLIENT_CLOSED_REQUEST) {
            return FAILED;
        }
        Outcome outcome = call.refusal != null ? Outcome.FAILED : clientLeft ? Outcome.CANCELLED : Outcome.COMPLETED;
        Usage usage = call.reportedCost >= 0
                ? new Usage(call.reportedCost, 0, 0, false)
                : new Usage(call.demand.inputTokens(), 0, 0, call.demand.metered());
        return new Charge(outcome, true, usage);
    }

    private Charge ofInference(Call call, Dispatch dispatch, boolean clientLeft, long nowNanos) {
        AnswerRelay relay = dispatch.relay();
        Meter meter = relay.meter();
        LlmRequest request = Objects.requireNonNull(call.inference).request();
        long input = call.demand.inputTokens();
        if (meter != null && !meter.failed() && (meter.complete() || relay.whole())) {
            Usage usage = request.api().costsTokens() ? meter.usage(input) : Usage.NONE;
            if (!usage.estimated() && request.api().costsTokens()) {
                demands.learn(call, request, dispatch.target(), usage);
                relay.unseen().learn(call.caller().tenant(), usage, nowNanos);
            }
            // A turn that could not be stored costs its tokens, but its client got an error.
            return new Charge(call.refusal == null ? Outcome.COMPLETED : Outcome.FAILED, true, usage);
        }
        boolean failed = !clientLeft || (meter == null ? relay.status() != 0 : meter.failed());
        Outcome outcome = failed ? Outcome.FAILED : Outcome.CANCELLED;
        boolean sawOutput = meter != null && meter.sawOutput();
        long output =
                relay.unseen().total(meter, !relay.backendFailed() || (meter != null && !meter.isStream()), nowNanos);
        if (!request.api().costsTokens() || (failed && !sawOutput && !(relay.stoppedAtWork() && output > 0))) {
            return new Charge(outcome, true, Usage.NONE);
        }
        Usage nothing =
                sawOutput || !request.api().generates() ? null : relay.unseen().beforeFirstToken(nowNanos);
        if (nothing != null) {
            return new Charge(outcome, true, nothing);
        }
        Usage seen = meter == null ? new Usage(input, 0, 0, true) : meter.usage(input);
        boolean counted = output <= seen.outputTokens() || (meter != null && !meter.isStream() && !seen.estimated());
        return new Charge(
                outcome, true, counted ? seen : new Usage(seen.inputTokens(), seen.cachedTokens(), output, true));
    }
}
