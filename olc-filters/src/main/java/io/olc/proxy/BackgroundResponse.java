package io.olc.proxy;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpStatusClass;
import io.olc.call.Call;
import io.olc.call.Ending;
import io.olc.call.Ending.Cause;
import io.olc.call.UnseenOutput;
import io.olc.llm.answer.Meter;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.PoolConfig;
import io.olc.pool.http.BackendConnection;
import io.olc.pool.http.BackendListener;
import io.olc.pool.http.Deadline;
import io.olc.pool.schedule.Ticket;
import io.olc.proxy.ResponseKeeper.Report;
import io.olc.proxy.ResponseKeeper.Status;
import java.net.ConnectException;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Keeps a call open for as long as its backend works on it, which a closed connection does not stop. It hears the answer
 * before the relay does, reads on once the relay has let go, and polls for the end. It polls during a stream too, since
 * vLLM leaves that of a cancelled response open and silent. For use on the call's loop.
 */
final class BackgroundResponse implements BackendListener {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);
    private static final int MOST_FAILED_POLLS = 30;

    /** For the connection, once {@link #patience} has taken over. */
    private static final Duration UNTIMED = Duration.ofDays(365);

    private static final Refusal LOST =
            Refusal.of(ErrorCode.UPSTREAM_ERROR, "The backend has lost the response, or does not say how it ended.");
    private static final Refusal ENDED_EARLY = Refusal.of(
            ErrorCode.UPSTREAM_ERROR, "The response was cancelled, or has failed. Retrieve it to see which.");

    private final Call call;
    private final AnswerRelay relay;
    private final ResponseKeeper keeper;
    private final Ticket ticket;
    private final PoolConfig.Timeouts timeouts;
    private final UnseenOutput unseen;
    private final Clock clock;
    private final Deadline nextPoll;
    private final Deadline patience;

    /** Null once the answer has ended. */
    private @Nullable BackendConnection connection;

    private @Nullable Meter meter;
    private @Nullable QuotaWatch quotas;
    private @Nullable Ending ending;
    private Duration pause = FIRST_PAUSE;
    private int failedPolls;
    private boolean relayed = true;
    private boolean open = true;
    private boolean cancelling;

    BackgroundResponse(
            Call call,
            AnswerRelay relay,
            BackendConnection connection,
            ResponseKeeper keeper,
            Ticket ticket,
            PoolConfig.Timeouts timeouts,
            UnseenOutput unseen,
            Clock clock) {
        this.call = call;
        this.relay = relay;
        this.connection = connection;
        this.keeper = keeper;
        this.ticket = ticket;
        this.timeouts = timeouts;
        this.unseen = unseen;
        this.clock = clock;
        this.nextPoll = new Deadline(call.loop(), this::poll);
        this.patience = new Deadline(call.loop(), this::timeOut);
    }

    /** Whether the backend may still be at work. */
    boolean open() {
        return open;
    }

    /** Null if the relay has seen all that there was. */
    @Nullable
    Ending ending() {
        return ending;
    }

    @Override
    public void onSent() {
        relay.onSent();
    }

    @Override
    public void onHead(HttpResponse head) {
        if (head.status().codeClass() == HttpStatusClass.SUCCESS) {
            meter = keeper.meterOf(head.headers());
        } else {
            endWithAnswer(new Ending.NotServed());
        }
        if (relayed) {
            relay.onHead(head);
        }
    }

    @Override
    public void onContent(ByteBuf content) {
        if (open && meter != null) {
            boolean knewId = keeper.knowsId();
            meter.pass(content.retainedDuplicate()).release();
            if (meter.isStream() && meter.failed()) {
                endWithAnswer(cutShort(Cause.OTHER));
            } else if (meter.complete() && (meter.isStream() || meter.reportedOutput() > 0)) {
                // A server that has no background mode gives the whole response at once.
                endWithAnswer(new Ending.Answered(meter, unseen, call.refusal() == null));
            } else if (!knewId && keeper.knowsId()) {
                nextPoll.setIn(pause);
            }
        }
        if (relayed) {
            relay.onContent(content);
        } else {
            content.release();
        }
    }

    @Override
    public void onReadComplete() {
        Meter stream = stream();
        if (relayed) {
            relay.onReadComplete();
        } else if (open && stream != null && stream.sawOutput()) {
            patience.setIn(timeouts.idle());
            unseen.see(stream, clock);
            ticket.output(stream.outputSoFar());
            Objects.requireNonNull(quotas).tell(stream.outputSoFar());
        }
    }

    @Override
    public void onEnd() {
        afterAnswer(cutShort(Cause.BACKEND_FAILED), relay::onEnd);
    }

    @Override
    public void onFailure(Failure failure) {
        afterAnswer(
                failure == Failure.NOT_SENT ? new Ending.NotServed() : cutShort(Cause.BACKEND_FAILED),
                () -> relay.onFailure(failure));
    }

    private void afterAnswer(Ending withoutId, Runnable tellRelay) {
        connection = null;
        if (!keeper.knowsId()) {
            endWithAnswer(withoutId);
        }
        if (relayed) {
            goOnAlone();
            tellRelay.run();
        }
    }

    /** There is nothing to follow beyond the answer, so the relay ends the call if it still has it. */
    private void endWithAnswer(Ending unrelayed) {
        if (relayed) {
            close();
        } else {
            settle(unrelayed);
        }
    }

    /** The relay wants no more of the answer. */
    void goOnAlone() {
        relayed = false;
        if (!open) {
            hangUp();
            return;
        }
        if (connection != null) {
            connection.resume(UNTIMED);
        }
        Meter stream = stream();
        patience.setIn(stream != null && stream.sawOutput() ? timeouts.idle() : timeouts.firstToken());
        quotas = new QuotaWatch(call, this::streamedOutput, spent -> cancel(Cause.STOPPED_AT_WORK, spent));
        if (keeper.knowsId()) {
            // Soon, in case the relay has let go in order to stop it.
            nextPoll.setIn(FIRST_PAUSE);
        }
    }

    /** An unstreamed call is never cut, since all that it may write was allowed for at its start. */
    private long streamedOutput() {
        return stream() == null ? 0 : unseen.total(stream(), true, clock.nanos());
    }

    private void poll() {
        Refusal told = call.refusal();
        if (told != null) {
            // The client was given an error, so it expects no response.
            cancel(relay.ending(false) instanceof Ending.CutShort cut ? cut.cause() : Cause.STOPPED_AT_WORK, told);
        } else {
            ask(keeper.retrieve(), this::onReport, this::onNoReport);
        }
    }

    private void onReport(Report report) {
        // A stream that is still open will end in its usage, even at a server that stores nothing.
        boolean streamWillTell =
                connection != null && (report.status() == Status.COMPLETED || report.status() == Status.GONE);
        if (cancelling) {
            return;
        }
        if (report.status() == Status.RUNNING || streamWillTell) {
            failedPolls = 0;
            pollLater();
        } else if (report.status() == Status.GONE && failedPolls > 0) {
            // It was away, so it has restarted. Otherwise the response was deleted.
            call.refused(LOST);
            settle(cutShort(Cause.BACKEND_FAILED));
        } else {
            settle(endingOf(report, report.status() == Status.FAILED ? Cause.OTHER : Cause.CLIENT_LEFT));
        }
    }

    private void onNoReport(Throwable error) {
        if (++failedPolls < MOST_FAILED_POLLS || connection != null) {
            pollLater();
        } else {
            cancel(error instanceof ConnectException ? Cause.BACKEND_FAILED : Cause.BACKEND_SILENT, LOST);
        }
    }

    /** The pause grows with the call's age, so that a short call holds its slots little longer than it ran. */
    private void pollLater() {
        if (!cancelling) {
            pause = ObjectUtils.min(LONGEST_PAUSE, pause.plus(pause.dividedBy(4)));
            nextPoll.setIn(pause);
        }
    }

    private void timeOut() {
        cancel(unseen.generating(clock.nanos()) ? Cause.STOPPED_AT_WORK : Cause.BACKEND_SILENT, Dispatcher.TIMED_OUT);
    }

    /** Stops the work, and ends the call when the backend has answered, or has failed to. */
    void cancel(Cause cause, Refusal why) {
        if (!open || cancelling) {
            return;
        }
        cancelling = true;
        nextPoll.cancel();
        call.refused(why);
        if (keeper.knowsId()) {
            ask(keeper.cancel(), report -> settle(endingOf(report, cause)), error -> settle(cutShort(cause)));
        } else {
            settle(cutShort(cause));
        }
    }

    /** The call has gone on to another attempt, if this one is still open. */
    void abandon() {
        if (open) {
            close();
            hangUp();
            if (keeper.knowsId()) {
                keeper.cancel().onErrorComplete().subscribe();
            }
        }
    }

    private void ask(Mono<Report> question, Consumer<Report> onAnswer, Consumer<Throwable> onError) {
        question.subscribe(
                report -> ifStillOpen(() -> onAnswer.accept(report)),
                error -> ifStillOpen(() -> onError.accept(error)));
    }

    private void ifStillOpen(Runnable step) {
        call.loop().execute(() -> {
            if (open) {
                step.run();
            }
        });
    }

    private Ending endingOf(Report report, Cause ifCutShort) {
        if (report.status() == Status.COMPLETED) {
            return new Ending.Answered(report.meter(), unseen, call.refusal() == null);
        }
        return report.meter().reportedOutput() > 0
                ? new Ending.CutShort(ifCutShort, report.meter(), unseen)
                : cutShort(ifCutShort);
    }

    private Ending cutShort(Cause cause) {
        return new Ending.CutShort(cause, stream(), unseen);
    }

    /** Any other answer has only said that the response is queued. */
    private @Nullable Meter stream() {
        return meter != null && meter.isStream() ? meter : null;
    }

    private void settle(Ending how) {
        if (open) {
            close();
            ending = how;
            hangUp();
            call.end(call.refusal() == null && !call.channel().isActive());
            relay.breakOff(ENDED_EARLY);
        }
    }

    private void close() {
        open = false;
        nextPoll.cancel();
        patience.cancel();
        if (quotas != null) {
            quotas.stop();
        }
        if (meter != null) {
            meter.discard();
        }
    }

    private void hangUp() {
        if (connection != null) {
            connection.abort();
            connection = null;
        }
    }
}
