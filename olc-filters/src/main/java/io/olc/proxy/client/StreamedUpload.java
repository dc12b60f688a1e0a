package io.olc.proxy.client;

import io.olc.call.Call;
import io.olc.call.MemoryBudget;
import io.olc.llm.request.AudioForm;
import io.olc.llm.request.Forwarding;
import io.olc.llm.request.LlmRequest;
import java.util.function.Function;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A recording that is decided on by its first bytes, and whose rest the caller has yet to send. For use on its call's loop. */
public final class StreamedUpload {
    public static final String ATTRIBUTE = StreamedUpload.class.getName();

    private final Call call;
    private final AudioForm form;
    private final ArrivingBody rest;
    private final long declaredBytes;
    private boolean begun;
    private boolean approved;

    StreamedUpload(Call call, AudioForm form, ArrivingBody rest, long declaredBytes) {
        this.call = call;
        this.form = form;
        this.rest = rest;
        this.declaredBytes = declaredBytes;
    }

    /** How many bytes follow the first ones; negative if the caller has not said. */
    public long restBytes() {
        return declaredBytes < 0 ? -1 : declaredBytes - form.body().length;
    }

    /** Once it has, it cannot be sent again. */
    public boolean begun() {
        return begun;
    }

    /** Whether the end of the form has been let through. */
    public boolean approved() {
        return approved;
    }

    public boolean waitsForCaller() {
        return rest.waitsForCaller();
    }

    /**
     * The next piece, or none at the end. The piece that would complete the form is held back until all of that has been
     * checked, so the backend never has a whole request that is refused.
     *
     * @param decideAgain is given the whole request if the first bytes did not tell all, and fails to refuse it
     */
    public Mono<byte[]> next(Forwarding forwarding, Function<LlmRequest, Mono<Void>> decideAgain) {
        begun = true;
        return rest.next()
                .switchIfEmpty(Mono.fromRunnable(() -> form.finish(forwarding)))
                .flatMap(piece -> {
                    form.feed(piece);
                    if (approved || !(form.closed() || rest.takenBytes() == declaredBytes)) {
                        return Mono.just(piece);
                    }
                    form.finish(forwarding);
                    LlmRequest whole = form.soFar();
                    // Only now is its length known, by which its price is reserved.
                    boolean priced = call.verdict().demand().price() != null;
                    Mono<Void> decided = form.hasLateFields() || whole.model() == null || priced
                            ? decideAgain.apply(whole)
                            : Mono.empty();
                    return decided.thenReturn(piece).doOnNext(last -> approved = true);
                });
    }

    /** Gives up streaming, and reads all of it into the room for bodies. */
    public Mono<byte[]> hold() {
        return Mono.defer(() -> {
            begun = true;
            MemoryBudget.Claim claim = call.resources().body();
            return claim == null
                    ? Mono.error(MemoryBudget.NO_ROOM.toException())
                    : RequestBodies.readWhole(
                            buffers(rest.until(Long.MAX_VALUE).startWith(Mono.just(form.body()))),
                            declaredBytes,
                            call.facts().maxBodyBytes(),
                            claim,
                            call.loop());
        });
    }

    static Flux<DataBuffer> buffers(Flux<byte[]> pieces) {
        return pieces.map(DefaultDataBufferFactory.sharedInstance::wrap);
    }
}
