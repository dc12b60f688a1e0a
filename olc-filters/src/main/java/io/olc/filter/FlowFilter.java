package io.olc.filter;

import io.olc.limit.Counter;
import io.olc.limit.Decision;
import io.olc.limit.LimitStore;
import io.olc.limit.Permit;
import io.olc.model.Refusal;
import io.olc.rule.Rule;
import io.olc.session.Sessions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The third stage: takes every limit of every matching rule, or none. */
public final class FlowFilter extends Stage {
    private final LimitStore store;

    public FlowFilter(LimitStore store) {
        super(FLOW);
        this.store = store;
    }

    @Override
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        List<Counter> counters = counters(call);
        if (counters.isEmpty()) {
            return chain.filter(exchange);
        }
        CompletableFuture<LimitStore.Result> result = store.take(counters, call.demand.reservation());
        if (result.isDone() && call.loop().inEventLoop()) {
            accept(call, result.join());
            return proceed(call, exchange, chain);
        }
        // Not cancelled with the call: a permit that arrives too late has to be handed back.
        return Mono.fromFuture(result.thenAcceptAsync(taken -> accept(call, taken), call.loop()), true)
                .then(Mono.defer(() -> proceed(call, exchange, chain)));
    }

    static List<Counter> counters(Call call) {
        List<Counter> counters = new ArrayList<>();
        for (Rule rule : call.rules) {
            // Had the shadow denial been real, the call would not have reached the shadow limits.
            if (!rule.shadow() || call.shadowRefusal == null) {
                rule.addCounters(call.tags, call.demand, counters);
            }
        }
        Sessions sessions = call.snapshot.sessions();
        if (sessions != null && call.session != null) {
            sessions.addCounters(call.session, counters);
        }
        return counters;
    }

    private static void accept(Call call, LimitStore.Result result) {
        Decision decision = Decision.of(result, call.demand);
        call.decision = decision;
        call.rules.forEach(rule -> rule.observe(result.readings(), call.demand));
        if (decision.shadowRefusal() != null) {
            call.shadowRefusal = decision.shadowRefusal();
        }
        Permit permit = decision.permit();
        if (call.ended && permit != null) {
            permit.refund();
        }
    }

    private static Mono<Void> proceed(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        Refusal refusal = call.decision == null ? null : call.decision.refusal();
        return refusal == null ? chain.filter(exchange) : OwnAnswers.refuse(call, refusal);
    }
}
