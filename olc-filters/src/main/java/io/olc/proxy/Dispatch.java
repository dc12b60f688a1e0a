package io.olc.proxy;

import io.olc.call.BackendAttempt;
import io.olc.call.Call;
import io.olc.call.Ending;
import io.olc.decision.Routes;
import io.olc.decision.Target;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import io.olc.pool.Endpoint;
import io.olc.pool.ModelReach;
import io.olc.pool.Pool;
import io.olc.pool.schedule.Job;
import io.olc.pool.schedule.Ticket;
import io.olc.pool.schedule.WaitReason;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * Gets an inference call through a pool's queue to an endpoint. It tries another endpoint, or the alias's fallback, only
 * while no backend can have started the work, once one has refused it, or once the pool has taken the call back from one.
 */
final class Dispatch implements BackendAttempt, Ticket.Listener<Endpoint> {

    private static final Refusal UPLOAD_LOST =
            Refusal.of(ErrorCode.UPSTREAM_ERROR, "The backend broke off the upload. Send it again.");

    private final Call call;
    private final RoutedRequest routed;
    private final Dispatcher dispatcher;
    private final Clock clock;
    private final AnswerRelay relay;
    private final long queuedAtNanos;

    private Target target;
    private @Nullable Ticket ticket;
    private @Nullable Endpoint endpoint;
    private @Nullable Sending sending;
    private int submissions;
    private boolean repeatable;
    private boolean released;

    Dispatch(RoutedRequest routed, Target target, MonoSink<Void> head, Dispatcher dispatcher) {
        this.call = routed.call();
        this.routed = routed;
        this.target = target;
        this.dispatcher = dispatcher;
        this.clock = dispatcher.clock;
        this.queuedAtNanos = clock.nanos();
        this.relay = new AnswerRelay(routed, head, clock, this::onNotSent, this::fallsBackFrom);
    }

    void queue() {
        if (routed.partlyGone()) {
            relay.breakOff(UPLOAD_LOST);
            return;
        }
        Duration heartbeat = pool().config().heartbeat();
        relay.beatEvery(heartbeat == null ? dispatcher.defaultHeartbeat.interval() : heartbeat, heartbeat == null);
        int submission = ++submissions;
        Job job = PoolJobs.of(call, target.model(), pool());
        repeatable = job.repeatable();
        // Nothing watches the server of a route to a URL, so nothing would end a wait for it.
        boolean waits = target.fallback() == null && Routes.toPool(call.facts().route());
        var reach = new ModelReach(pool(), target.model(), call.request().adapter(), target.mark(), waits);
        Ticket submitted = pool().scheduler().submit(job, reach, this);
        // It may have been shed, and queued again, before submit returned.
        if (submission == submissions) {
            ticket = submitted;
        }
    }

    @Override
    public void takeBack(Ticket asked) {
        call.loop().execute(() -> {
            if (!released && asked.equals(ticket) && relay.takeBack()) {
                stopSending();
                endpoint = null;
                asked.requeue();
            }
        });
    }

    @Override
    public void shed(Refusal refusal) {
        if (!call.loop().inEventLoop()) {
            call.loop().execute(() -> shed(refusal));
        } else if (!released && call.overLimit()) {
            // Its rates hold after all.
            fallBack(target);
        } else if (!released && target.fallback() != null) {
            fallBack(target.fallback());
        } else if (!released) {
            // The last one that it tried is no more to blame than the others.
            endpoint = refusal.code() == ErrorCode.UNAVAILABLE ? null : endpoint;
            relay.breakOff(inPoolsName(refusal));
        }
    }

    /** True if the call does not take an answer with this status, and goes to its fallback or is sent again. */
    private boolean fallsBackFrom(int status) {
        if (status == 404) {
            pool().doubtModels();
        }
        if (!released && sending != null && sending.resendsUnsalted(status)) {
            return true;
        }
        Target fallback = target.fallback();
        if ((status != 429 && status != 503) || fallback == null || released || !routed.holdBody()) {
            return false;
        }
        relay.abortBackend();
        stopSending();
        if (status == 503) {
            pool().report(Objects.requireNonNull(endpoint), Endpoint.Result.FAILED);
        }
        Objects.requireNonNull(ticket).end(false, Usage.NONE);
        pool().scheduler().missed();
        fallBack(fallback);
        return true;
    }

    private void fallBack(Target fallback) {
        target = fallback;
        endpoint = null;
        dispatcher.decideAgain(call, fallback).thenAccept(refusal -> {
            if (!released) {
                refusal.ifPresentOrElse(relay::breakOff, this::queue);
            }
        });
    }

    private Refusal inPoolsName(Refusal refusal) {
        if (refusal.code() != ErrorCode.OVERLOADED) {
            return refusal;
        }
        String name = pool().name();
        return new Refusal(
                refusal.code(),
                "Pool '" + name + "' is overloaded. " + refusal.message(),
                "pool:" + name,
                null,
                refusal.retryAfterMillis());
    }

    @Override
    public void start(Ticket started, Endpoint at) {
        if (!call.loop().inEventLoop()) {
            call.loop().execute(() -> start(started, at));
            return;
        }
        if (released) {
            return;
        }
        ticket = started;
        endpoint = at;
        sending = new Sending(routed, dispatcher, relay, target, at, started, repeatable);
        sending.begin();
    }

    private void stopSending() {
        if (sending != null) {
            sending.stop();
            sending = null;
        }
    }

    private void onNotSent() {
        if (released || Objects.requireNonNull(sending).reconnects()) {
            return;
        }
        stopSending();
        if (routed.partlyGone()) {
            // It may only have refused the file, so the endpoint is not blamed.
            relay.breakOff(UPLOAD_LOST);
        } else {
            pool().report(Objects.requireNonNull(endpoint), Endpoint.Result.UNREACHABLE);
            Objects.requireNonNull(ticket).retry();
        }
    }

    private Pool pool() {
        return Objects.requireNonNull(target.pool());
    }

    @Override
    public Target target() {
        // An upload to a URL may have named its model only at its end.
        String late = target.model().isEmpty() ? call.verdict().tags().model() : null;
        return late == null ? target : new Target(late, target.pool());
    }

    @Override
    public @Nullable Endpoint endpoint() {
        return endpoint;
    }

    @Override
    public int status() {
        return relay.status();
    }

    @Override
    public long queueNanos(long nowNanos) {
        return (sending != null && sending.sent() ? sending.sentAtNanos() : nowNanos) - queuedAtNanos;
    }

    @Override
    public @Nullable WaitReason waitReason() {
        return ticket == null ? null : ticket.waitReason();
    }

    @Override
    public long firstOutputNanos() {
        // That it is queued is no output.
        return call.request().background() && !call.request().stream() ? -1 : relay.firstOutputNanos();
    }

    @Override
    public @Nullable Refusal shadowRefusal() {
        Refusal wouldHave = ticket == null ? null : ticket.shadowRefusal();
        return wouldHave == null ? null : inPoolsName(wouldHave);
    }

    @Override
    public boolean outlivesClient() {
        return sending != null && sending.outlivesClient();
    }

    @Override
    public @Nullable Ending ending(boolean clientLeft) {
        return sending == null ? null : sending.ending(clientLeft);
    }

    @Override
    public void breakOff(Refusal why) {
        relay.breakOff(why);
        if (sending != null) {
            sending.cancel(why);
        }
    }

    @Override
    public Mono<Void> deliver() {
        return relay.deliver();
    }

    @Override
    public void release(boolean completed, Usage usage) {
        if (released) {
            return;
        }
        released = true;
        if (sending != null) {
            sending.stop();
            if (sending.sent() && endpoint != null && (completed || relay.blamesBackend())) {
                pool().report(endpoint, completed ? Endpoint.Result.SERVED : Endpoint.Result.FAILED);
            }
        }
        if (ticket != null) {
            ticket.end(completed, usage);
        }
    }

    @Override
    public void close() {
        relay.close();
        if (!outlivesClient()) {
            release(false, Usage.NONE);
        }
    }
}
