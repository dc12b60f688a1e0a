package io.olc.proxy;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpStatusClass;
import io.olc.call.Call;
import io.olc.call.Ending;
import io.olc.call.UnseenOutput;
import io.olc.llm.answer.CallersFault;
import io.olc.llm.answer.Meter;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.PoolConfig;
import io.olc.pool.http.BackendListener;
import java.time.Duration;
import java.util.Objects;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * Carries a backend's answer through its meter to the client, as fast as the client reads. The head waits for the first
 * of the body: until then a failure can still be a status, and a short answer goes out in one write.
 *
 * <pre>
 * OPEN ──the answer ends, and any turn is stored──────────▶ WHOLE
 *   ├────it is stopped, and nothing has gone to the client─▶ REFUSED    the refusal is the status
 *   └────it is stopped later, or the client leaves─────────▶ CUT_SHORT  an error event, or a closed connection
 * </pre>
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

    private enum State {
        OPEN,
        WHOLE,
        REFUSED,
        CUT_SHORT
    }

    private final RoutedRequest routed;
    private final Call call;
    private final LlmRequest request;
    private final ClientFeed client;
    private final Clock clock;
    private final Runnable onNotSent;
    private final IntPredicate fallsBackFrom;

    private @Nullable BackendLink link;
    private @Nullable Heartbeat heartbeat;
    private @Nullable HttpResponse head;
    private @Nullable Meter meter;
    private @Nullable AnswerKeeper keeper;
    private @Nullable UnseenOutput unseen;
    private @Nullable QuotaWatch quotas;
    private @Nullable CallersFault callersFault;
    private State state = State.OPEN;
    private boolean requestSent;

    /** Until the first byte of the answer's body. */
    private boolean mayBeTakenBack;

    /** Likewise: whether the request is kept, in case it is refused. */
    private boolean mayFallBack;

    /** Why it was not whole, if that is known before the call ends. */
    private Ending.@Nullable Cause cause;

    private long firstOutputNanos = -1;

    /** @param fallsBackFrom hears the status of each answer, and says whether the call has gone elsewhere instead */
    AnswerRelay(
            RoutedRequest routed,
            MonoSink<Void> headAwaited,
            Clock clock,
            Runnable onNotSent,
            IntPredicate fallsBackFrom) {
        this.routed = routed;
        this.call = routed.call();
        this.request = call.request();
        this.client = new ClientFeed(routed, headAwaited, this::keepPace);
        this.clock = clock;
        this.onNotSent = onNotSent;
        this.fallsBackFrom = fallsBackFrom;
    }

    void beatEvery(Duration interval, boolean endsAtOutput) {
        if (!interval.equals(PoolConfig.NO_HEARTBEAT)
                && heartbeat == null
                && request.stream()
                && request.api().streamsEvents()) {
            heartbeat = new Heartbeat(call.loop(), interval, endsAtOutput, this::beat);
        }
    }

    private void beat() {
        // A refusal may still be on its way to the client.
        if (!over() && heartbeat != null && heartbeat.beat(client, head != null, meter)) {
            // Without keepPace, since a pause would start the backend's timeout afresh.
            sendPending();
        }
    }

    void listenTo(BackendLink backend, UnseenOutput unseenOutput, boolean repeatable, boolean resentIfRefused) {
        mayFallBack = resentIfRefused;
        link = backend;
        unseen = unseenOutput;
        mayBeTakenBack = repeatable;
        requestSent = false;
    }

    /** Leaves the backend as if it had never had the call, unless it is too late for that. */
    boolean takeBack() {
        // Any head but a stream's means that the work is done.
        if (over() || link == null || !mayBeTakenBack || (head != null && !streaming()) || !routed.holdBody()) {
            return false;
        }
        dropAnswer();
        head = null;
        meter = null;
        keeper = null;
        quotas = null;
        if (heartbeat != null && client.headSent()) {
            heartbeat.promise();
        }
        return true;
    }

    @Override
    public void onSent() {
        requestSent = true;
        routed.sent(mayBeTakenBack || mayFallBack);
    }

    @Override
    public void onHead(HttpResponse received) {
        if (fallsBackFrom.test(received.status().code())) {
            return;
        }
        head = received;
        routed.noteCost(received);
        if (received.status().codeClass() == HttpStatusClass.SERVER_ERROR) {
            cause = Ending.Cause.BACKEND_FAILED;
            callersFault = new CallersFault();
        } else if (received.status().codeClass() == HttpStatusClass.SUCCESS) {
            meter = Meter.of(request, Objects.requireNonNull(link).forwarding(), received.headers());
            if (request.refusesUsageHeader()) {
                received.headers().remove(Meter.USAGE_HEADER);
            }
            if (meter.isStream()) {
                quotas = new QuotaWatch(
                        call,
                        () -> unseen().total(meter, true, clock.nanos()),
                        spent -> stop(Ending.Cause.STOPPED_AT_WORK, spent));
            }
            if (promised() && !meter.isStream()) {
                // The client gets none of this answer, so it costs nothing, and need not be waited for.
                meter.discard();
                meter = null;
                stop(Ending.Cause.BACKEND_FAILED, Heartbeat.NO_STREAM);
            } else if (call.turn() != null) {
                keeper = new AnswerKeeper(call, call.turn(), client, meter, this::onStored, this::onNotStored);
            }
        }
    }

    @Override
    public void onContent(ByteBuf content) {
        if (mayBeTakenBack || mayFallBack) {
            mayFallBack = false;
            mayBeTakenBack = false;
            if (requestSent) {
                routed.sent(false);
            }
        }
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
                unseen().see(meter, clock);
                backend.reportOutput(output);
                Objects.requireNonNull(quotas).tell(output);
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
        if (over()) {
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
        if (!over()) {
            abortBackend();
            fail(why);
        }
    }

    private boolean noteOutput() {
        if (firstOutputNanos < 0 && meter != null && (meter.sawOutput() || !meter.isStream())) {
            firstOutputNanos = clock.nanos() - call.startNanos();
        }
        return firstOutputNanos >= 0 || (head != null && meter == null);
    }

    private void stop(Ending.Cause because, Refusal why) {
        if (!over()) {
            cause = because;
            breakOff(why);
        }
    }

    private boolean over() {
        return state != State.OPEN;
    }

    @Override
    public void onEnd() {
        link = null;
        if (meter != null) {
            pass(meter.end());
        }
        if (heartbeat != null && heartbeat.promised() && !streaming()) {
            breakOff(heartbeat.explain(Objects.requireNonNull(head).status().code()));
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
        } else if (failure == Failure.BROKEN) {
            stop(Ending.Cause.BACKEND_FAILED, BROKEN);
        } else if (unseen().generating(clock.nanos())) {
            stop(Ending.Cause.STOPPED_AT_WORK, TOO_LONG);
        } else {
            stop(Ending.Cause.BACKEND_SILENT, Dispatcher.TIMED_OUT);
        }
    }

    /** Stops the backend, and lets the client know in the best way that is still open. */
    void breakOff(Refusal why) {
        if (over()) {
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
            state = State.REFUSED;
            client.refuse(why);
        } else if (streaming() || promised()) {
            call.refused(why);
            client.add(meter != null && meter.isStream() ? meter.errorEvent(why) : Heartbeat.errorEvent(request, why));
            finish();
        } else {
            state = State.CUT_SHORT;
            call.abort(why);
        }
    }

    private void finish() {
        if (awaitsKeeper()) {
            return;
        }
        state = call.refusal() == null ? State.WHOLE : State.CUT_SHORT;
        noteOutput();
        // A route filter may yet retry an error.
        if (meter != null || promised() || !routed.filtered()) {
            call.end(false);
        }
        client.end();
        forward();
    }

    private void forward() {
        if (heartbeat != null && over()) {
            heartbeat.stop();
        } else if (heartbeat != null) {
            heartbeat.clientFed(firstOutputNanos >= 0);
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

    /** The backend's status, unless it gave none or a refusal has taken its place; else 0. */
    int status() {
        return head == null || state == State.REFUSED ? 0 : head.status().code();
    }

    /** Only for a call that was sent. */
    Ending ending(boolean clientLeft) {
        if (meter != null && !meter.failed() && (meter.complete() || state == State.WHOLE)) {
            return new Ending.Answered(meter, unseen(), call.refusal() == null);
        }
        boolean gaveError = meter == null ? head != null : meter.failed();

        return new Ending.CutShort(
                clientLeft && !gaveError
                        ? Ending.Cause.CLIENT_LEFT
                        : Objects.requireNonNullElse(cause, Ending.Cause.OTHER),
                meter,
                unseen());
    }

    /** Whether the backend broke off, hung, or answered 5xx without blaming the request. */
    boolean blamesBackend() {
        return (cause == Ending.Cause.BACKEND_FAILED || cause == Ending.Cause.BACKEND_SILENT)
                && !(callersFault != null && callersFault.shown());
    }

    private UnseenOutput unseen() {
        return Objects.requireNonNull(unseen);
    }

    /** Since the call arrived; negative if there has been none. */
    long firstOutputNanos() {
        return firstOutputNanos;
    }

    void close() {
        state = over() ? state : State.CUT_SHORT;
        dropAnswer();
        client.close();
        if (heartbeat != null) {
            heartbeat.stop();
        }
    }

    private void dropAnswer() {
        abortBackend();
        if (keeper != null) {
            keeper.discard();
        }
        if (quotas != null) {
            quotas.stop();
        }
        if (meter != null) {
            meter.discard();
        }
    }

    void abortBackend() {
        if (link != null) {
            link.abort();
            link = null;
        }
    }
}
