package io.olc.filter;

import io.olc.limit.Demand;
import io.olc.llm.InputEstimator;
import io.olc.llm.LlmRequest;
import io.olc.model.Usage;

/** Says what an inference call may come to cost, and learns from what calls did cost. */
public final class Demands {
    private final InputEstimator estimator = new InputEstimator();

    Demand of(Call call, LlmRequest request, Target target) {
        return of(request, estimator.estimate(target.model(), request), request.outputCap());
    }

    static Demand of(LlmRequest request, long input, long outputCap) {
        if (!request.api().costsTokens()) {
            return Demand.NO_TOKENS;
        }
        return request.api().generates()
                ? Demand.ofGeneration(input, request.choices(), outputCap, request.stream())
                : Demand.ofInput(input);
    }

    /** Takes the backend's own counts of a call that completed. */
    void learn(Call call, LlmRequest request, Target target, Usage usage) {
        estimator.learn(target.model(), request, usage.inputTokens());
    }
}
