package io.olc.filter;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpStatusClass;
import io.olc.limit.Permit;
import io.olc.llm.CallersFault;
import io.olc.llm.LlmRequest;
import io.olc.llm.Meter;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.pool.http.BackendListener;
import io.olc.pool.http.Deadline;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * Carries a backend's answer through its meter to the client, as fast as the client reads. The head waits for the first
 * of the body: until then a failure can still be a status, and a short answer goes out in one write.
 */
final class AnswerRelay implements BackendListener {
    private static final Refusal BROKEN = Refusal.of(ErrorCode.UPSTREAM_ERROR, "The backend broke off its answer.");

    /** Another try would take as long, so the official SDKs are told not to make one. */
    private static final Refusal TOO_LONG = new Refusal(
            ErrorCode.UPSTREAM_TIMEOUT,
            "The backend was still writing when the time ran out. Stream the call, or ask for less output.",
            null,
            null,
            Refusal.NEVER);

    /** How often a stream's quota is told of output that the stream does not show. */
    private static final Duration UNSEEN_EVERY = Duration.ofMillis(500);

    private final Call call;
    private final LlmRequest request;
    private final ClientFeed client;
    private final Clock clock;
    private final Runnable onNotSent;

    private @Nullable BackendLink link;
    private @Nullable Heartbeat heartbeat;
    private @Nullable HttpResponse head;
    private @Nullable Meter meter;
    private @Nullable AnswerKeeper keeper;
    private @Nullable UnseenOutput unseen;
    private @Nullable Deadline unseenCheck;
    private @Nullable CallersFault callersFault;
    private long toppedUpTo;
    private boolean stoppedAtWork;

    private boolean over;
    private boolean whole;
    private boolean refusedInstead;
    private boolean backendFailed;
    private long firstOutputNanos = -1;

    AnswerRelay(Call call, ServerHttpResponse response, MonoSink<Void> headAwaited, Clock clock, Runnable onNotSent) {
        this.call = call;
        this.request = Objects.requireNonNull(call.inference).request();
        this.client = new ClientFeed(call, response, headAwaited, this::keepPace);
        this.clock = clock;
        this.onNotSent = onNotSent;
    }

    void beatEvery(@Nullable Duration interval) {
        if (interval != null
                && heartbeat == null
                && request.stream()
                && request.api().streamsEvents()) {
            heartbeat = new Heartbeat(call.loop(), interval, this::beat);
        }
    }

    private void beat() {
        // A refusal may still be on its way to the client.
        if (!over && heartbeat != null && heartbeat.beat(client, head != null, meter)) {
            // Without keepPace, since a pause would start the backend's timeout afresh.
            sendPending();
        }
    }

    void listenTo(BackendLink backend, UnseenOutput unseenOutput) {
        link = backend;
        unseen = unseenOutput;
    }

    @Override
    public void onSent() {
        HeldBody.sent(call);
    }

    @Override
    public void onHead(HttpResponse received) {
        head = received;
        backendFailed = received.status().codeClass() == HttpStatusClass.SERVER_ERROR;
        callersFault = backendFailed ? new CallersFault() : null;
        if (received.status().codeClass() == HttpStatusClass.SUCCESS) {
            meter = Meter.of(request, Objects.requireNonNull(link).forwarding(), received.headers());
            if (request.refusesUsageHeader()) {
                received.headers().remove(Meter.USAGE_HEADER);
            }
            if (meter.isStream()) {
                unseenCheck = new Deadline(call.loop(), this::topUpUnseen);
                unseenCheck.setIn(UNSEEN_EVERY);
            }
            if (promised() && !meter.isStream()) {
                // The client gets none of this answer, so it costs nothing, and need not be waited for.
                meter.discard();
                meter = null;
                backendFailed = true;
                breakOff(Heartbeat.NO_STREAM);
            } else if (call.turn != null) {
                keeper = new AnswerKeeper(call, call.turn, client, meter, this::onStored, this::onNotStored);
            }
        }
    }

    @Override
    public void onContent(ByteBuf content) {
        if (callersFault != null) {
            callersFault.read(content);
        }
        pass(meter == null ? content : meter.pass(content));
    }

    private void pass(ByteBuf piece) {
        if (heartbeat != null && heartbeat.promised() && !streaming()) {
            heartbeat.quote(piece);
        } else if (keeper != null) {
            keeper.pass(piece);
        } else {
            client.add(piece);
        }
    }

    private boolean streaming() {
        return meter != null && meter.isStream();
    }

    private boolean promised() {
        return heartbeat != null && heartbeat.promised();
    }

    @Override
    public void onReadComplete() {
        BackendLink backend = link;
        if (head == null || backend == null) {
            return;
        }
        // A stream's comments and greetings do not put its first token off.
        boolean answering = noteOutput();
        if (answering) {
            backend.expectMore();
        }
        if (meter != null && meter.isStream()) {
            if (meter.complete() && !awaitsKeeper()) {
                // Now, since a client may start its next call as soon as it has read this one's last event.
                call.end(false);
            } else if (answering && !meter.complete()) {
                long output = meter.outputSoFar();
                Objects.requireNonNull(unseen).see(meter, clock);
                backend.reportOutput(output);
                topUp(output);
            }
        }
        if (client.hasPending()) {
            forward();
        }
    }

    private boolean awaitsKeeper() {
        return keeper != null && keeper.holdsEnd();
    }

    private void onStored() {
        if (over) {
            return;
        }
        if (link == null) {
            finish();
        } else {
            call.end(false);
            forward();
        }
    }

    private void onNotStored(Refusal why) {
        if (!over) {
            abortBackend();
            fail(why);
        }
    }

    private boolean noteOutput() {
        if (firstOutputNanos < 0 && meter != null && (meter.sawOutput() || !meter.isStream())) {
            firstOutputNanos = clock.nanos() - call.startNanos;
        }
        return firstOutputNanos >= 0 || (head != null && meter == null);
    }

    private void topUpUnseen() {
        if (!over && !call.ended && link != null) {
            topUp(Objects.requireNonNull(unseen).total(meter, true, clock.nanos()));
            Objects.requireNonNull(unseenCheck).setIn(UNSEEN_EVERY);
        }
    }

    private void topUp(long outputSoFar) {
        Permit permit = call.permit();
        if (permit != null && outputSoFar >= toppedUpTo && permit.needsTopUp(outputSoFar)) {
            toppedUpTo = outputSoFar;
            permit.topUp(outputSoFar).thenAcceptAsync(spent -> spent.ifPresent(this::stopAtWork), call.loop());
        }
    }

    private void stopAtWork(Refusal why) {
        stoppedAtWork |= !over;
        breakOff(why);
    }

    @Override
    public void onEnd() {
        link = null;
        if (meter != null) {
            pass(meter.end());
        }
        if (heartbeat != null && heartbeat.promised() && !streaming()) {
            breakOff(heartbeat.explain(status()));
        } else if (meter != null && meter.isStream() && !meter.complete() && !meter.failed()) {
            onFailure(Failure.BROKEN);
        } else {
            finish();
        }
    }

    @Override
    public void onFailure(Failure failure) {
        link = null;
        if (failure == Failure.NOT_SENT) {
            onNotSent.run();
        } else if (failure == Failure.TIMED_OUT) {
            backendFailed = !Objects.requireNonNull(unseen).generating(clock.nanos());
            stopAtWork(backendFailed ? Dispatch.TIMED_OUT : TOO_LONG);
        } else {
            backendFailed = true;
            breakOff(BROKEN);
        }
    }

    /** Stops the backend, and lets the client know in the best way that is still open. */
    void breakOff(Refusal why) {
        if (over) {
            return;
        }
        abortBackend();
        if (meter != null && meter.isStream() && meter.complete()) {
            finish();
        } else {
            fail(why);
        }
    }

    private void fail(Refusal why) {
        if (keeper != null) {
            keeper.discard();
        }
        if (!client.headSent() && !(streaming() && client.hasPending())) {
            over = true;
            refusedInstead = true;
            client.refuse(why);
        } else if (streaming() || promised()) {
            call.refusal = why;
            client.add(meter != null && meter.isStream() ? meter.errorEvent(why) : Heartbeat.errorEvent(request, why));
            finish();
        } else {
            over = true;
            call.refusal = why;
            call.end(false);
            call.channel.close();
        }
    }

    private void finish() {
        if (awaitsKeeper()) {
            return;
        }
        over = true;
        whole = call.refusal == null;
        noteOutput();
        // A route filter may yet retry an error.
        if (meter != null || promised() || call.route().getFilters().isEmpty()) {
            call.end(false);
        }
        client.end();
        forward();
    }

    private void forward() {
        if (heartbeat != null && over) {
            heartbeat.stop();
        } else if (heartbeat != null) {
            heartbeat.putOff();
        }
        sendPending();
        keepPace();
    }

    private void sendPending() {
        if (client.headSent()) {
            client.flush();
        } else {
            client.sendHead(
                    head == null ? Heartbeat.earlyHead() : head,
                    promised() || (meter != null && meter.changesLength()));
        }
    }

    private void keepPace() {
        if (link != null) {
            if (client.behind() && client.delivering()) {
                unseen().heldUp();
            }
            link.keepPace(client.behind(), noteOutput());
        }
    }

    /** Sends the body, and completes when it has gone. */
    Mono<Void> deliver() {
        return client.deliver();
    }

    /** Null unless the backend answered with success. */
    @Nullable
    Meter meter() {
        return meter;
    }

    /** The backend's status; 0 if it gave none. */
    int status() {
        return head == null ? 0 : head.status().code();
    }

    /** Whether the client gets the backend's status, and not a refusal in its place. */
    boolean answers() {
        return head != null && !refusedInstead;
    }

    /** Whether the backend's answer came to its proper end. */
    boolean whole() {
        return whole;
    }

    /** Whether the backend broke off, hung, or answered 5xx without blaming the request. */
    boolean backendFailed() {
        return backendFailed && !(callersFault != null && callersFault.shown());
    }

    /** Whether a timeout or a quota ended the call, when the backend might have gone on. */
    boolean stoppedAtWork() {
        return stoppedAtWork;
    }

    /** Only for a call that was sent. */
    UnseenOutput unseen() {
        return Objects.requireNonNull(unseen);
    }

    /** Since the call arrived; negative if there has been none. */
    long firstOutputNanos() {
        return firstOutputNanos;
    }

    void close() {
        over = true;
        abortBackend();
        if (keeper != null) {
            keeper.discard();
        }
        client.close();
        if (unseenCheck != null) {
            unseenCheck.cancel();
        }
        if (heartbeat != null) {
            heartbeat.stop();
        }
        if (meter != null) {
            meter.discard();
        }
    }

    private void abortBackend() {
        if (link != null) {
            link.abort();
            link = null;
        }
    }
}
