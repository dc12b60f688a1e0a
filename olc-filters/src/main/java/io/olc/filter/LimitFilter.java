package io.olc.filter;

import io.olc.call.Call;
import io.olc.call.HistoryTurns;
import io.olc.call.Limiter;
import io.olc.model.Refusal;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Puts a session's kept messages before the new ones, so that the limits see the whole input, and takes the limits. */
public final class LimitFilter extends StageFilter {
    private final HistoryTurns turns;
    private final Limiter limiter;

    public LimitFilter(HistoryTurns turns, Limiter limiter) {
        super(LIMITS);
        this.turns = turns;
        this.limiter = limiter;
    }

    @Override
    protected Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        return call.onLoop(() -> turns.isDue(call)
                ? turns.begin(call).flatMap(whole -> take(call, DecisionFilter.withBodyOf(whole, exchange), chain))
                : take(call, exchange, chain));
    }

    private Mono<Void> take(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        CompletableFuture<Optional<Refusal>> taken = limiter.take(call);
        return taken.isDone() && !taken.isCompletedExceptionally()
                ? proceed(call, taken.join(), exchange, chain)
                : Mono.fromFuture(taken, true).flatMap(refusal -> proceed(call, refusal, exchange, chain));
    }

    private Mono<Void> proceed(
            Call call, Optional<Refusal> refusal, ServerWebExchange exchange, GatewayFilterChain chain) {
        if (refusal.isEmpty()) {
            return chain.filter(exchange);
        }
        turns.refused(call, refusal.get());
        return OwnAnswers.refuse(call, refusal.get());
    }
}
