package io.olc.decision;

import io.olc.limit.Demand;
import io.olc.llm.Api;
import io.olc.llm.request.LlmRequest;
import io.olc.model.ErrorCode;
import io.olc.model.Price;
import io.olc.model.Refusal;
import io.olc.model.settings.PricesConfig;
import io.olc.rule.Rule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds a call's price, and refuses one that a limit on spend could not count. */
final class Pricing {
    private Pricing() {}

    /** Null if the call is free, or the model has no price for such a call. */
    static @Nullable Price of(RequestFacts facts, Api api, String servedModel) {
        PricesConfig prices = facts.snapshot().config().prices();
        PricesConfig.Entry entry = prices == null || !isPriced(api) ? null : prices.of(servedModel);
        if (entry == null) {
            return null;
        }
        boolean covers =
                api.takesAudio() ? entry.hasAudio() : entry.hasInput() && (entry.hasOutput() || !api.generates());
        return covers ? entry.price() : null;
    }

    private static boolean isPriced(Api api) {
        return api.costsTokens() || api.takesAudio();
    }

    /** In the name of the first rule on spend among those that are enforced, or among the shadow ones. */
    static @Nullable Refusal refusal(RequestTags tags, Demand demand, List<Rule> rules, boolean shadow) {
        LlmRequest request = tags.facts().request();
        // An upload that has yet to name its model is decided again when it has.
        if (demand.price() != null
                || request == null
                || !isPriced(request.api())
                || (request.unfinished() && tags.model() == null)) {
            return null;
        }
        for (Rule rule : rules) {
            if (rule.limitsSpend() && rule.shadow() == shadow) {
                Api api = request.api();
                String needs =
                        api.takesAudio() ? "'audio-minute'" : api.generates() ? "'input' and 'output'" : "'input'";
                return new Refusal(
                        ErrorCode.ACCESS_DENIED,
                        "Rule '" + rule.name() + "' limits spend, and the model '" + tags.servedModel()
                                + "' has no price for this call. An operator can give it " + needs + " under 'prices'.",
                        rule.name(),
                        null,
                        Refusal.NEVER);
            }
        }
        return null;
    }
}
