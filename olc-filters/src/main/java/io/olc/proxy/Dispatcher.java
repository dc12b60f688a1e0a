package io.olc.proxy;

import io.olc.call.Call;
import io.olc.call.Limiter;
import io.olc.decision.Decider;
import io.olc.decision.Target;
import io.olc.decision.TenantSeparation;
import io.olc.llm.request.Forwarding;
import io.olc.llm.request.Forwarding.UsageAsked;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.pool.Endpoint;
import io.olc.pool.ModelLister;
import io.olc.pool.Pool;
import io.olc.pool.Prober;
import io.olc.usage.OutputSpeeds;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;

/** Begins each {@link Dispatch}, and holds what they share. */
public final class Dispatcher {
    public static final Refusal TIMED_OUT =
            Refusal.of(ErrorCode.UPSTREAM_TIMEOUT, "The backend stayed silent for too long.");

    final Clock clock;
    final ModelLister lister;
    final Prober prober;
    final DefaultHeartbeat defaultHeartbeat;
    final OutputSpeeds speeds = new OutputSpeeds();
    private final TenantSeparation separation;
    private final Decider decider;
    private final Limiter limiter;

    public Dispatcher(
            TenantSeparation separation,
            Decider decider,
            Limiter limiter,
            DefaultHeartbeat defaultHeartbeat,
            ModelLister lister,
            Prober prober,
            Clock clock) {
        this.lister = lister;
        this.prober = prober;
        this.defaultHeartbeat = defaultHeartbeat;
        this.separation = separation;
        this.decider = decider;
        this.limiter = limiter;
        this.clock = clock;
    }

    /** Completes when the response has its status and headers. */
    public Mono<Void> begin(RoutedRequest routed, Target target) {
        Call call = routed.call();
        return call.onLoop(() -> Mono.create(head -> {
            if (call.ended()) {
                head.error(Refusal.of(ErrorCode.UNAVAILABLE, "The call has already ended.")
                        .toException());
                return;
            }
            target.skipped().forEach(pool -> pool.scheduler().missed());
            Dispatch dispatch = new Dispatch(routed, target, head, this);
            call.attempted(dispatch);
            dispatch.queue();
        }));
    }

    /** @param saltInDoubt whether to salt the call though the endpoint has not shown that it takes a salt */
    Forwarding forwarding(Call call, String model, Pool pool, Endpoint endpoint, boolean saltInDoubt) {
        UsageAsked usage = !pool.config().streamUsage()
                ? UsageAsked.NONE
                : pool.takesVllmFields(endpoint) ? UsageAsked.RUNNING : UsageAsked.FINAL;
        return new Forwarding(
                model,
                usage,
                pool.config().allowFields(),
                separation.tenancy(call.facts(), call.request(), pool, endpoint, saltInDoubt));
    }

    /** As {@link #decideAgain}, on all the fields of an upload. */
    CompletableFuture<Optional<Refusal>> decideWhole(Call call, LlmRequest whole) {
        return limiter.takeForWhole(call, decider.decideWhole(call.verdict(), whole));
    }

    /** Hands back what the call took, and decides it under the rules of its fallback. Runs and completes on its loop. */
    CompletableFuture<Optional<Refusal>> decideAgain(Call call, Target fallback) {
        call.decided(decider.decideFallback(call.verdict(), fallback));
        return limiter.take(call);
    }
}
