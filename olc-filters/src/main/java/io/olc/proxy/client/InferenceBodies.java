package io.olc.proxy.client;

import io.olc.call.Call;
import io.olc.call.MemoryBudget;
import io.olc.decision.Routes;
import io.olc.llm.Api;
import io.olc.llm.request.AudioForm;
import io.olc.llm.request.LlmRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.springframework.http.server.reactive.ServerHttpRequest;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Reads the bodies of inference requests, within the room that there is for them. */
public record InferenceBodies(MemoryBudget budget) {
    /** A larger body is parsed elsewhere, so that the streams on its event loop do not wait for it. */
    private static final int MAX_BYTES_PARSED_ON_LOOP = 256 * 1024;

    /** Up to here, a recording is held whole, so that it can be sent again and holds no slot while it arrives. */
    private static final int MAX_UPLOAD_BYTES_HELD = 1 << 20;

    /** Enough for the fields that come before a file, and for its header. */
    private static final int FIRST_UPLOAD_BYTES = 64 * 1024;

    /** Fails with a {@link RefusedException} if the request is bad. */
    public Mono<LlmRequest> read(Call call, Api api, ServerHttpRequest request) {
        return RequestBodies.readWhole(
                        request.getBody(),
                        request.getHeaders().getContentLength(),
                        call.facts().maxBodyBytes(),
                        open(call, api),
                        call.loop())
                .flatMap(bytes -> parse(call, api, bytes));
    }

    /** As {@link #read}, but of a large recording only the start, if that is enough to know where it goes. */
    public Mono<LlmRequest> readUpload(
            Call call, Api api, ServerHttpRequest request, Consumer<StreamedUpload> onStreamed) {
        long declared = request.getHeaders().getContentLength();
        if (declared >= 0 && declared <= MAX_UPLOAD_BYTES_HELD) {
            return read(call, api, request);
        }
        long maxBytes = call.facts().maxBodyBytes();
        MemoryBudget.Claim claim = open(call, api);
        ArrivingBody body =
                RequestBodies.capped(request.getBody(), maxBytes).subscribeWith(new ArrivingBody(call.channel()));
        return RequestBodies.readWhole(
                        StreamedUpload.buffers(body.until(FIRST_UPLOAD_BYTES)), -1, maxBytes, claim, call.loop())
                .flatMap(first -> {
                    if (body.exhausted() || first.length == declared) {
                        return parse(call, api, first);
                    }
                    var form = new AudioForm(api, first, call.snapshot().bodyPointers());
                    var upload = new StreamedUpload(call, form, body, declared);
                    LlmRequest start = form.soFar();
                    if (form.closed()
                            || (start.model() == null
                                    && Routes.toPool(call.facts().route()))) {
                        return upload.hold().flatMap(bytes -> parse(call, api, bytes));
                    }
                    // One piece is being written while the next arrives.
                    if (!claim.growBy(2L * ArrivingBody.BYTES_AHEAD)) {
                        return Mono.error(MemoryBudget.NO_ROOM.toException());
                    }
                    onStreamed.accept(upload);
                    return Mono.just(start);
                });
    }

    private MemoryBudget.Claim open(Call call, Api api) {
        MemoryBudget.Claim claim =
                budget.open(call.facts().caller().tenant(), call.snapshot().hasSeveralTenants());
        call.reading(api, claim);
        return claim;
    }

    private static Mono<LlmRequest> parse(Call call, Api api, byte[] bytes) {
        List<String> pointers = call.snapshot().bodyPointers();
        return bytes.length <= MAX_BYTES_PARSED_ON_LOOP
                ? Mono.just(api.read(bytes, pointers))
                : readElsewhere(api, bytes, pointers).publishOn(Schedulers.fromExecutor(call.loop()));
    }

    /** Through a future, which forgets its task: a Reactor operator would hold the bytes until the call ended. */
    private static Mono<LlmRequest> readElsewhere(Api api, byte[] bytes, List<String> pointers) {
        return Mono.fromFuture(
                CompletableFuture.supplyAsync(() -> api.read(bytes, pointers), Schedulers.parallel()::schedule));
    }
}
