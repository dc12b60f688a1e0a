package io.olc.decision;

import io.olc.limit.Demand;
import io.olc.llm.request.InputEstimator;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Usage;
import io.olc.pool.ModelCard;
import io.olc.pool.Pool;
import io.olc.usage.UsualOutputs;

/** Says what an inference call may come to cost, and learns from what calls did cost. */
public final class Demands {
    /** What vLLM and SGLang take a missing {@code max_tokens} for on {@code /v1/completions}. */
    private static final long VLLM_COMPLETION_CAP = 16;

    private final InputEstimator estimator = new InputEstimator();
    private final UsualOutputs outputs = new UsualOutputs();

    Demand of(RequestFacts facts, LlmRequest request, Target target) {
        return of(facts, request, target, estimator.estimate(target.model(), request), outputCap(request, target));
    }

    static long outputCap(LlmRequest request, Target target) {
        boolean byDefault = request.leavesCompletionCapOut()
                && target.pool() != null
                && target.pool().takesVllmFields();
        return byDefault ? VLLM_COMPLETION_CAP : request.outputCap();
    }

    Demand of(RequestFacts facts, LlmRequest request, Target target, long input, long outputCap) {
        return unpriced(facts, request, target, input, outputCap).at(Pricing.of(facts, request.api(), target.model()));
    }

    private Demand unpriced(RequestFacts facts, LlmRequest request, Target target, long input, long outputCap) {
        if (request.api().takesAudio()) {
            return Routes.demand(facts.route()).withAudio(request.audioSeconds());
        }
        if (!request.api().costsTokens()) {
            return Demand.NO_TOKENS;
        }
        if (!request.api().generates()) {
            return Demand.ofInput(input);
        }
        long usual = outputs.forecast(facts.caller().tenant(), target.boundedName(), facts.startMillis());
        return Demand.ofGeneration(input, request.choices(), outputCap, request.stream(), usual, contextLength(target));
    }

    /** Takes the backend's own counts of a call that completed. */
    public void learn(RequestFacts facts, LlmRequest request, Target target, Usage usage) {
        estimator.learn(target.model(), request, usage.inputTokens());
        if (request.api().generates()) {
            double perChoice = (double) usage.outputTokens() / request.choices();
            outputs.learn(facts.caller().tenant(), target.boundedName(), perChoice, facts.startMillis());
        }
    }

    /** As vLLM and SGLang list it, or else llama.cpp; 0 if the backend does not. */
    private static long contextLength(Target target) {
        Pool pool = target.pool();
        ModelCard card = pool == null ? null : pool.models().get(target.model());
        if (card == null) {
            return 0;
        }
        long listed = card.json().path("max_model_len").asLong(0);
        long length =
                listed > 0 ? listed : card.json().path("meta").path("n_ctx").asLong(0);
        return Math.min(length, Integer.MAX_VALUE);
    }
}
