package io.olc.filter;

import io.olc.admission.Gate;
import io.olc.model.Refusal;
import io.olc.rule.Rule;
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
        boolean shadowDecided = false;
        for (Rule rule : call.rules) {
            Gate gate = rule.gate();
            if (gate == null || !gate.decides()) {
                continue;
            }
            Refusal refusal = gate.refusal();
            if (!rule.shadow()) {
                return refusal == null ? chain.filter(exchange) : OwnAnswers.refuse(call, refusal);
            }
            if (!shadowDecided) {
                shadowDecided = true;
                call.shadowRefusal = refusal;
            }
        }
        return chain.filter(exchange);
    }
}
