package io.olc.proxy.client;

import io.olc.call.Call;
import io.olc.call.MemoryBudget;
import io.olc.llm.Api;
import io.olc.llm.request.LlmRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.http.server.reactive.ServerHttpRequest;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Reads the bodies of inference requests, within the room that there is for them. */
public record InferenceBodies(MemoryBudget budget) {
    /** A larger body is parsed elsewhere, so that the streams on its event loop do not wait for it. */
    private static final int MAX_BYTES_PARSED_ON_LOOP = 256 * 1024;

    /** Fails with a {@link RefusedException} if the request is bad. */
    public Mono<LlmRequest> read(Call call, Api api, ServerHttpRequest request) {
        MemoryBudget.Claim claim =
                budget.open(call.facts().caller().tenant(), call.snapshot().hasSeveralTenants());
        call.reading(api, claim);
        List<String> pointers = call.snapshot().bodyPointers();
        return RequestBodies.readWhole(
                        request,
                        request.getHeaders().getContentLength(),
                        call.facts().maxBodyBytes(),
                        claim,
                        call.loop())
                .flatMap(bytes -> bytes.length <= MAX_BYTES_PARSED_ON_LOOP
                        ? Mono.just(api.read(bytes, pointers))
                        : readElsewhere(api, bytes, pointers).publishOn(Schedulers.fromExecutor(call.loop())));
    }

    /** Through a future, which forgets its task: a Reactor operator would hold the bytes until the call ended. */
    private static Mono<LlmRequest> readElsewhere(Api api, byte[] bytes, List<String> pointers) {
        return Mono.fromFuture(
                CompletableFuture.supplyAsync(() -> api.read(bytes, pointers), Schedulers.parallel()::schedule));
    }
}
