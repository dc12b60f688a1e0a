package io.olc.filter;

import io.olc.call.Call;
import io.olc.call.MemoryBudget;
import io.olc.decision.CanonicalPath;
import io.olc.decision.Routes;
import io.olc.llm.Api;
import io.olc.llm.request.LlmRequest;
import io.olc.proxy.StoredResponses;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Decides again if a route's filters have rewritten the call into an inference request, or replaced its body: the
 * backend must not get a request other than the one that was let through.
 */
public final class RecheckFilter extends StageFilter {

    private final DecisionFilter decision;
    private final LimitFilter limits;

    public RecheckFilter(DecisionFilter decision, LimitFilter limits) {
        super(RECHECK);
        this.decision = decision;
        this.limits = limits;
    }

    @Override
    protected Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        MemoryBudget.Claim body = call.resources().body();
        // On a retry, the body may have given way to another call's.
        if (call.attempt() != null && (body == null || !body.hold())) {
            return Mono.error(MemoryBudget.NO_ROOM.toException());
        }
        String path = exchange.getRequest().getURI().getRawPath();
        Api rewritten = ExchangeHead.inferenceApi(
                exchange.getRequest().getMethod(),
                CanonicalPath.of(path).text(),
                call.facts().route());
        if (Routes.toPool(call.facts().route()) && (rewritten == null || Api.at(path) == null)) {
            return StoredResponses.serves(call.head())
                    ? chain.filter(exchange)
                    : OwnAnswers.refuse(call, call.facts().noRoute());
        }
        LlmRequest read = call.facts().request();
        Api api = rewritten == null && read != null ? read.api() : rewritten;
        if (api == null) {
            return chain.filter(exchange);
        }
        return read != null && read.api() == api && DecisionFilter.hasSameBody(exchange)
                ? chain.filter(exchange)
                : call.onLoop(() -> decision.decide(call, api, exchange, decided -> limits.filter(decided, chain)));
    }
}
