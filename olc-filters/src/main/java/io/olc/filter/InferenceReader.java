package io.olc.filter;

import io.olc.filter.http.BodyBudget;
import io.olc.filter.http.RequestBodies;
import io.olc.llm.Api;
import io.olc.llm.LlmRequest;
import io.olc.model.AliasConfig;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import io.olc.pool.Pools;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Reads an inference request into its call: the model, the pool that serves it, and what it may cost. */
public final class InferenceReader {
    /** A larger body is parsed elsewhere, so that the streams on its event loop do not wait for it. */
    private static final int MAX_BYTES_PARSED_ON_LOOP = 256 * 1024;

    private final BodyBudget budget;
    private final Demands demands;
    private final TenantSeparation separation;

    public InferenceReader(BodyBudget budget, Demands demands, TenantSeparation separation) {
        this.separation = separation;
        this.budget = budget;
        this.demands = demands;
    }

    /** Fails with a {@link RefusedException} if the request is bad. */
    Mono<Call.Inference> read(Call call, Api api, ServerWebExchange exchange, long declaredBytes, long maxBytes) {
        call.releaseBody();
        call.api = api;
        BodyBudget.Claim claim = budget.open(call.caller().tenant(), call.snapshot.hasSeveralTenants());
        call.bodyClaim = claim;
        List<String> pointers = call.snapshot.bodyPointers();
        return RequestBodies.readWhole(exchange.getRequest(), declaredBytes, maxBytes, claim, call.loop())
                .flatMap(bytes -> bytes.length <= MAX_BYTES_PARSED_ON_LOOP
                        ? Mono.just(resolve(call, api.read(bytes, pointers)))
                        : readElsewhere(api, bytes, pointers)
                                .publishOn(Schedulers.fromExecutor(call.loop()))
                                .map(request -> resolve(call, request)));
    }

    /** Through a future, which forgets its task: a Reactor operator would hold the bytes until the call ended. */
    private static Mono<LlmRequest> readElsewhere(Api api, byte[] bytes, List<String> pointers) {
        return Mono.fromFuture(
                CompletableFuture.supplyAsync(() -> api.read(bytes, pointers), Schedulers.parallel()::schedule));
    }

    private Call.Inference resolve(Call call, LlmRequest request) {
        Route route = call.route();
        Pools pools = Routes.pools(route, call.snapshot.pools());
        String model = request.model() != null ? request.model() : pools.soleModel();
        if (model == null) {
            throw refused(ErrorCode.INVALID_REQUEST, "The request must name a 'model'.");
        }
        call.model = model;
        Target target = Routes.toPool(route) ? target(call, model, pools) : new Target(model, null, null);
        requireAllowed(call, model);
        String adapter = request.adapter();
        if (adapter != null) {
            requireAllowed(call, adapter);
        }
        Refusal refusal = refusalAt(call, request, target);
        if (refusal != null) {
            throw refusal.toException();
        }
        return adopt(call, request, target);
    }

    /** Why the caller may not send this request to this model and its pool; null if it may. */
    @Nullable
    Refusal refusalAt(Call call, LlmRequest request, Target target) {
        return call.caller().models().matchesEither(call.model, target.model())
                ? separation.refusal(call, request, target.pool())
                : notAllowed(call, target.model());
    }

    static void requireAllowed(Call call, String model) {
        if (!call.caller().models().matches(model)) {
            throw notAllowed(call, model).toException();
        }
    }

    private static Refusal notAllowed(Call call, String model) {
        return Refusal.of(
                ErrorCode.ACCESS_DENIED,
                "Tenant '" + call.caller().tenant() + "' may not use the model '" + model + "'.");
    }

    /** Makes this the request that is limited and sent. */
    Call.Inference adopt(Call call, LlmRequest request, Target target) {
        call.demand = demands.of(call, request, target);
        Flux<DataBuffer> body = Flux.defer(
                () -> Mono.just(call.exchange.getResponse().bufferFactory().wrap(request.body())));
        call.inference = new Call.Inference(request, target, body);
        return call.inference;
    }

    private static Target target(Call call, String model, Pools pools) {
        AliasConfig alias = call.snapshot.aliases().find(model, pools);
        if (alias == null) {
            Target target = new Target(model, pools.serving(model), null);
            call.modelKnown = target.known();
            if (target.unlisted()
                    && (call.snapshot.rules().dependsOnModel()
                            || call.caller().models().excludes())) {
                // Most servers answer to any name or spelling, so a new one would get round either.
                throw pools.notServed(model).toException();
            }
            return target;
        }
        call.modelKnown = alias.name().equals(model);
        // A session keeps to one side of a split.
        long session = Jobs.session(call);
        return Target.ofAlias(
                alias, session != 0 ? session : ThreadLocalRandom.current().nextLong(), pools);
    }

    private static RefusedException refused(ErrorCode code, String message) {
        return Refusal.of(code, message).toException();
    }
}
