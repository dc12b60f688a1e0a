package io.olc.filter;

import io.olc.limit.Counter;
import io.olc.limit.Decision;
import io.olc.limit.LimitStore;
import io.olc.limit.Permit;
import io.olc.limit.Tokens;
import io.olc.limit.WaitingRoom;
import io.olc.model.Clock;
import io.olc.model.Refusal;
import io.olc.rule.Rule;
import io.olc.session.Sessions;
import io.olc.usage.Progress;
import io.olc.usage.UsageTotals;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The third stage: takes every limit of every matching rule, or none. */
public final class FlowFilter extends Stage {
    private final UsageTotals totals;
    private final Clock clock;
    private final WaitingRoom room;

    public FlowFilter(LimitStore store, UsageTotals totals, Clock clock) {
        super(FLOW);
        this.room = new WaitingRoom(store, clock);
        this.totals = totals;
        this.clock = clock;
    }

    /** Calls that wait for room in a quota. */
    public int waiting() {
        return room.waiting();
    }

    @Override
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        return call.onLoop(() -> decideAndProceed(call, exchange, chain));
    }

    private Mono<Void> decideAndProceed(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        CompletableFuture<Void> decided = decide(call);
        // Not cancelled with the call: a permit that arrives too late has to be handed back.
        return decided.isDone() && !decided.isCompletedExceptionally()
                ? proceed(call, exchange, chain)
                : Mono.fromFuture(decided, true).then(Mono.defer(() -> proceed(call, exchange, chain)));
    }

    /** Takes the limits of the call's rules, if there are any, and sets its decision. Runs and completes on its loop. */
    CompletableFuture<Void> decide(Call call) {
        List<Counter> counters = counters(call);
        if (counters.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        call.demand = call.demand.fittedTo(counters);
        var applicant =
                new WaitingRoom.Applicant(call.caller().tenant(), counters, call.demand, call.loop(), () -> call.ended);
        return room.decide(applicant).thenAccept(decision -> accept(call, decision));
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

    private void accept(Call call, Decision decision) {
        call.decision = decision;
        call.rules.forEach(rule -> rule.observe(decision.readings(), call.demand));
        if (decision.shadowRefusal() != null) {
            call.shadowRefusal = decision.shadowRefusal();
        }
        Permit permit = decision.permit();
        if (call.ended && permit != null) {
            permit.refund();
        } else if (permit != null) {
            permit.saveProgress(clock, used -> totals.add(progress(call, used)));
        }
    }

    private static Progress progress(Call call, Tokens used) {
        return new Progress(
                call.startMillis,
                call.id,
                call.caller().tenant(),
                call.model,
                call.modelKnown,
                call.dispatch == null ? null : call.dispatch.target().model(),
                used.input(),
                used.output());
    }

    private static Mono<Void> proceed(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        Refusal refusal = call.decision == null ? null : call.decision.refusal();
        return refusal == null ? chain.filter(exchange) : OwnAnswers.refuse(call, refusal);
    }
}
