package io.olc.proxy;

import io.olc.call.Call;
import io.olc.decision.Routes;
import io.olc.llm.request.Forwarding;
import io.olc.llm.request.LlmRequest;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import io.olc.pool.http.Deadline;
import io.olc.pool.schedule.Ticket;
import io.olc.proxy.client.StreamedUpload;
import java.time.Duration;
import java.util.function.Consumer;
import reactor.core.publisher.Mono;

/** Carries the rest of an upload to the backend that has its start, and stops the call if that rest is refused or late. */
final class UploadFeed {
    private static final Refusal TOO_SLOW = Refusal.of(
            ErrorCode.INVALID_REQUEST,
            "The upload did not arrive within the pool's 'first-token' timeout. Send it faster, or put 'model' after the file.");

    private final Call call;
    private final StreamedUpload upload;
    private final Dispatcher dispatcher;
    private final Ticket ticket;
    private final Consumer<Refusal> breakOff;
    private final Deadline deadline;
    private boolean stopped;

    UploadFeed(Call call, StreamedUpload upload, Dispatcher dispatcher, Ticket ticket, Consumer<Refusal> breakOff) {
        this.call = call;
        this.upload = upload;
        this.dispatcher = dispatcher;
        this.ticket = ticket;
        this.breakOff = breakOff;
        this.deadline = new Deadline(
                call.loop(), () -> breakOff.accept(upload.waitsForCaller() ? TOO_SLOW : Dispatcher.TIMED_OUT));
    }

    /** Gives the next piece to each subscriber, and never fails. */
    Mono<byte[]> start(Forwarding forwarding, Duration timeout) {
        // The backend cannot begin yet, so its silence says nothing about it.
        ticket.paused(true);
        if (Routes.toPool(call.facts().route())) {
            // The connection's guard alone would let a trickle hold a slot for days.
            deadline.setIn(timeout);
        }
        return Mono.defer(() -> upload.next(forwarding, this::decideAgain))
                .switchIfEmpty(Mono.fromRunnable(this::stop))
                .onErrorResume(this::fail);
    }

    private Mono<Void> decideAgain(LlmRequest whole) {
        return stopped
                ? Mono.never()
                : Mono.fromFuture(dispatcher.decideWhole(call, whole), true)
                        .flatMap(refusal ->
                                refusal.isPresent() ? Mono.error(refusal.get().toException()) : Mono.empty());
    }

    private Mono<byte[]> fail(Throwable error) {
        if (!stopped && error instanceof RefusedException refused) {
            breakOff.accept(refused.refusal());
        } else if (!stopped) {
            call.channel().close();
        }
        return Mono.never();
    }

    /** Whether the backend can have begun the work. */
    boolean delivered() {
        return upload.approved();
    }

    void stop() {
        if (!stopped) {
            stopped = true;
            deadline.cancel();
            ticket.paused(false);
        }
    }
}
