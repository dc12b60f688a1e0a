package io.olc.filter;

import io.olc.admission.Gate;
import io.olc.model.Refusal;
import io.olc.model.Tags;
import io.olc.rule.Rule;
import io.olc.rule.RuleSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The second stage: the first enforced rule that allows or denies decides. */
public final class AdmissionFilter extends Stage {
    public AdmissionFilter() {
        super(ADMISSION);
    }

    @Override
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        Refusal refusal = decide(call);
        return refusal == null ? chain.filter(exchange) : OwnAnswers.refuse(call, refusal);
    }

    /** Null if the call is admitted. */
    static @Nullable Refusal decide(Call call) {
        Refusal refusal = decide(call, call.rules);
        RuleSet rules = call.snapshot.rules();
        if (refusal != null || !rules.admitsByAddress() || !call.tags.address().relayed()) {
            return refusal;
        }
        // Anyone can be behind a proxy, so its address opens no door that an unknown one would not.
        Refusal shadowed = call.shadowRefusal;
        refusal = decide(call, rules.matching(call.tags.withoutAddress()));
        call.shadowRefusal = shadowed == null ? blamingProxy(call, call.shadowRefusal) : shadowed;
        return blamingProxy(call, refusal);
    }

    private static @Nullable Refusal decide(Call call, List<Rule> rules) {
        String alias = call.tags.alias();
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
                    call.shadowRefusal = refusal;
                }
            } else if (refusal != null || alias == null || rule.accepts(Tags.MODEL, call.tags.get(Tags.MODEL))) {
                return refusal;
            } else {
                aliasAllowed = true;
            }
        }
        return null;
    }

    private static @Nullable Refusal blamingProxy(Call call, @Nullable Refusal refusal) {
        if (refusal == null) {
            return null;
        }
        String why = " The caller's address is unknown: " + call.tags.get(Tags.IP)
                + " forwarded the call, and must be in trusted-proxies and send X-Forwarded-For.";
        return new Refusal(
                refusal.code(), refusal.message() + why, refusal.rule(), refusal.overrun(), refusal.retryAfterMillis());
    }
}
