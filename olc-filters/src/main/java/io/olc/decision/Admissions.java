package io.olc.decision;

import io.olc.admission.Gate;
import io.olc.model.Refusal;
import io.olc.model.Tags;
import io.olc.rule.Rule;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the rules that allow or deny say of a request: the first enforced one decides, and the first shadow one reports. */
record Admissions(@Nullable Refusal refusal, @Nullable Refusal shadowRefusal) {
    /** @param matching the rules that other tags would match */
    static Admissions of(RequestTags tags, List<Rule> rules, Function<Tags, List<Rule>> matching) {
        Admissions said = of(tags, rules);
        RequestFacts facts = tags.facts();
        if (said.refusal != null
                || !facts.snapshot().rules().admitsByAddress()
                || !facts.head().address().relayed()) {
            return said;
        }
        // Anyone can be behind a proxy, so its address opens no door that an unknown one would not.
        Admissions toStranger = of(tags, matching.apply(tags.withoutAddress()));
        return new Admissions(
                blamingProxy(tags, toStranger.refusal),
                said.shadowRefusal != null ? said.shadowRefusal : blamingProxy(tags, toStranger.shadowRefusal));
    }

    private static Admissions of(Tags tags, List<Rule> rules) {
        String alias = tags.alias();
        Refusal shadowRefusal = null;
        boolean shadowDecided = false;
        boolean aliasAllowed = false;
        for (Rule rule : rules) {
            Gate gate = rule.gate();
            if (gate == null || !gate.decides()) {
                continue;
            }
            Refusal refusal = gate.refusal();
            // An alias gains no allow from its model, and its own allow stops no denial that is about the model alone.
            boolean namesAlias = alias == null || rule.accepts(Tags.MODEL, alias);
            if (refusal == null ? !namesAlias : aliasAllowed && namesAlias) {
                continue;
            }
            if (rule.shadow()) {
                if (!shadowDecided && !aliasAllowed) {
                    shadowDecided = true;
                    shadowRefusal = refusal;
                }
            } else if (refusal != null || alias == null || rule.accepts(Tags.MODEL, tags.get(Tags.MODEL))) {
                return new Admissions(refusal, shadowRefusal);
            } else {
                aliasAllowed = true;
            }
        }
        return new Admissions(null, shadowRefusal);
    }

    private static @Nullable Refusal blamingProxy(Tags tags, @Nullable Refusal refusal) {
        if (refusal == null) {
            return null;
        }
        String why = " The caller's address is unknown: " + tags.get(Tags.IP)
                + " forwarded the call, and must be in trusted-proxies and send X-Forwarded-For.";
        return new Refusal(
                refusal.code(), refusal.message() + why, refusal.rule(), refusal.overrun(), refusal.retryAfterMillis());
    }
}
