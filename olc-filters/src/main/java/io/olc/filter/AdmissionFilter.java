package io.olc.filter;

import io.olc.admission.Gate;
import io.olc.model.Refusal;
import io.olc.model.Tags;
import io.olc.rule.Rule;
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
        String alias = call.tags.alias();
        boolean shadowDecided = false;
        boolean aliasAllowed = false;
        for (Rule rule : call.rules) {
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
}
