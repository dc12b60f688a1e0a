package io.olc.filter;

import io.olc.limit.Decision;
import io.olc.limit.Permit;
import io.olc.llm.Forwarding;
import io.olc.llm.Forwarding.UsageAsked;
import io.olc.llm.LlmRequest;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.usage.OutputSpeeds;
import java.net.URI;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Begins each {@link Dispatch}, and holds what they share. */
public final class Dispatcher {
    final Clock clock;
    final OutputSpeeds speeds = new OutputSpeeds();
    private final TenantSeparation separation;
    private final InferenceReader reader;
    private final FlowFilter flow;

    public Dispatcher(TenantSeparation separation, InferenceReader reader, FlowFilter flow, Clock clock) {
        this.separation = separation;
        this.reader = reader;
        this.flow = flow;
        this.clock = clock;
    }

    /** Completes when the response has its status and headers. */
    Mono<Void> begin(Call call, ServerWebExchange exchange, URI url, Target target) {
        return call.onLoop(() -> Mono.create(head -> {
            // A route's Retry filter comes here again.
            if (call.dispatch != null) {
                call.dispatch.close();
            }
            if (call.ended) {
                head.error(Refusal.of(ErrorCode.UNAVAILABLE, "The call has already ended.")
                        .toException());
                return;
            }
            call.dispatch = new Dispatch(call, new BackendRequests(call, exchange, url), target, head, this);
            call.dispatch.queue();
        }));
    }

    Forwarding forwarding(Call call, String model, Pool pool, Endpoint endpoint) {
        UsageAsked usage = !pool.config().streamUsage()
                ? UsageAsked.NONE
                : pool.takesVllmFields(endpoint) ? UsageAsked.RUNNING : UsageAsked.FINAL;
        LlmRequest request = Objects.requireNonNull(call.inference).request();
        return new Forwarding(
                model, usage, pool.config().allowFields(), separation.tenancy(call, request, pool, endpoint));
    }

    /** Hands back what the call took, and decides it under the rules of its fallback. Runs and completes on its loop. */
    CompletableFuture<Optional<Refusal>> decideAgain(Call call, Target fallback) {
        Permit permit = call.permit();
        if (permit != null) {
            permit.refund();
        }
        call.decision = null;
        call.shadowRefusal = null;
        LlmRequest request = Objects.requireNonNull(call.inference).request();
        Flux<DataBuffer> body = call.inference.body();
        reader.adopt(call, request, fallback);
        // With the body that the route's filters were given, or a retry would take it for a new one.
        call.inference = new Call.Inference(request, fallback, body);
        call.rules = call.snapshot.rules().matching(call.tags);
        Refusal refusal = reader.refusalAt(call, request, fallback);
        refusal = refusal == null ? AdmissionFilter.decide(call) : refusal;
        return refusal != null
                ? CompletableFuture.completedFuture(Optional.of(refusal))
                : flow.decide(call)
                        .thenApply(decided -> Optional.ofNullable(call.decision).map(Decision::refusal));
    }
}
