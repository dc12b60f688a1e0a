package io.olc.proxy;

import io.netty.handler.codec.http.FullHttpRequest;
import io.olc.call.BackendAttempt;
import io.olc.call.Call;
import io.olc.call.Ending;
import io.olc.call.UnseenOutput;
import io.olc.decision.Routes;
import io.olc.decision.Target;
import io.olc.decision.TenantSeparation;
import io.olc.llm.request.Forwarding;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import io.olc.model.settings.PoolConfig;
import io.olc.pool.Endpoint;
import io.olc.pool.ModelReach;
import io.olc.pool.Pool;
import io.olc.pool.http.BackendConnection;
import io.olc.pool.schedule.Job;
import io.olc.pool.schedule.Ticket;
import io.olc.pool.schedule.WaitReason;
import io.olc.proxy.client.StreamedUpload;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * Gets an inference call through a pool's queue to an endpoint. It tries another endpoint, or the alias's fallback, only
 * while no backend can have started the work, once one has refused it, or once the pool has taken the call back from one.
 */
final class Dispatch implements BackendAttempt, Ticket.Listener<Endpoint> {

    private static final Logger log = LoggerFactory.getLogger(Dispatch.class);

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
    private @Nullable BackgroundResponse background;
    private @Nullable UploadFeed feed;
    private boolean repeatable;
    private boolean onReusedConnection;
    private boolean sent;
    private long sentAtNanos;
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
        Target queuedFor = target;
        Job job = PoolJobs.of(call, target.model(), pool());
        repeatable = job.repeatable();
        // Nothing watches the server of a route to a URL, so nothing would end a wait for it.
        boolean waits = target.fallback() == null && Routes.toPool(call.facts().route());
        var reach = new ModelReach(pool(), target.model(), call.request().adapter(), target.mark(), waits);
        Ticket submitted = pool().scheduler().submit(job, reach, this);
        // It may have been shed, and queued for the fallback, before submit returned.
        if (target.equals(queuedFor)) {
            ticket = submitted;
        }
    }

    @Override
    public void takeBack(Ticket asked) {
        call.loop().execute(() -> {
            if (!released && asked.equals(ticket) && relay.takeBack()) {
                sent = false;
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

    /** True if the call has left a backend that answered with this status, for its fallback. */
    private boolean fallsBackFrom(int status) {
        if (status == 404) {
            pool().doubtModels();
        }
        Target fallback = target.fallback();
        if ((status != 429 && status != 503) || fallback == null || released || !routed.holdBody()) {
            return false;
        }
        relay.abortBackend();
        stopFeed();
        sent = false;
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
        if (pool().isStranger(at)
                && Routes.toPool(call.facts().route())
                && TenantSeparation.wantsSalt(call.facts(), call.request(), pool())) {
            // Its list of models tells whether it takes the salt.
            dispatcher.lister.refreshNow(pool(), at).thenRunAsync(() -> sendTo(at), call.loop());
        } else {
            sendTo(at);
        }
    }

    private void sendTo(Endpoint at) {
        // A spare one may prove stale, and an upload cannot be sent again.
        BackendConnection spare = routed.upload() == null ? at.origin().reuse(call.loop()) : null;
        onReusedConnection = spare != null;
        if (spare != null) {
            send(spare);
        } else {
            connect();
        }
    }

    private void connect() {
        Endpoint to = Objects.requireNonNull(endpoint);
        to.origin()
                .connect(call.loop(), Routes.connectTimeoutMillis(call.facts().route()))
                .subscribe(this::send, error -> {
                    log.debug("Cannot connect to {}: {}", to.uri(), error.toString());
                    call.loop().execute(this::onNotSent);
                });
    }

    private void send(BackendConnection connection) {
        if (released) {
            connection.abort();
            return;
        }
        PoolConfig config = pool().config();
        Endpoint to = Objects.requireNonNull(endpoint);
        Forwarding forwarding = dispatcher.forwarding(call, target.model(), pool(), to);
        FullHttpRequest request;
        try {
            request = routed.to(to, config, forwarding);
        } catch (IllegalArgumentException badHeader) {
            // A route's filter can copy part of the path into a header. The endpoint is not to blame.
            connection.abort();
            relay.breakOff(Refusal.of(ErrorCode.INVALID_REQUEST, "The route made a header that HTTP does not allow."));
            return;
        }
        PoolConfig.Timeouts timeouts = Routes.timeouts(call.facts().route(), config.timeouts());
        sent = true;
        sentAtNanos = clock.nanos();
        Ticket place = Objects.requireNonNull(ticket);
        var unseen =
                new UnseenOutput(call.request(), forwarding, to, dispatcher.speeds, target.boundedName(), sentAtNanos);
        if (call.request().background()) {
            var keeper = new ResponseKeeper(dispatcher.prober, to, call.request(), request, forwarding);
            background =
                    new BackgroundResponse(call, relay, connection, keeper, place, config.timeouts(), unseen, clock);
        }
        Runnable letGo = background == null ? connection::abort : background::goOnAlone;
        relay.listenTo(
                new BackendLink(connection, letGo, place, timeouts, forwarding),
                unseen,
                repeatable,
                target.fallback() != null);

        StreamedUpload upload = routed.upload();
        if (upload == null) {
            connection.send(request, timeouts.firstToken(), background == null ? relay : background);
        } else {
            feed = new UploadFeed(call, upload, dispatcher, Objects.requireNonNull(ticket), relay::breakOff);
            connection.send(request, feed.start(forwarding, timeouts.firstToken()), timeouts.firstToken(), relay);
        }
    }

    private void stopFeed() {
        if (feed != null) {
            feed.stop();
        }
    }

    private void onNotSent() {
        if (released) {
            return;
        }
        sent = false;
        stopFeed();
        if (routed.partlyGone()) {
            // It may only have refused the file, so the endpoint is not blamed.
            relay.breakOff(UPLOAD_LOST);
        } else if (onReusedConnection) {
            // That connection had gone stale, which says nothing of the endpoint.
            onReusedConnection = false;
            connect();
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
        return (sent ? sentAtNanos : nowNanos) - queuedAtNanos;
    }

    @Override
    public @Nullable WaitReason waitReason() {
        return ticket == null ? null : ticket.waitReason();
    }

    @Override
    public long firstOutputNanos() {
        // That it is queued is no output.
        return background != null && !call.request().stream() ? -1 : relay.firstOutputNanos();
    }

    @Override
    public @Nullable Refusal shadowRefusal() {
        Refusal wouldHave = ticket == null ? null : ticket.shadowRefusal();
        return wouldHave == null ? null : inPoolsName(wouldHave);
    }

    @Override
    public boolean outlivesClient() {
        return background != null && background.open();
    }

    @Override
    public @Nullable Ending ending(boolean clientLeft) {
        Ending followed = background == null ? null : background.ending();

        boolean begun = sent && (feed == null || feed.delivered() || relay.status() != 0);
        return followed != null ? followed : begun ? relay.ending(clientLeft) : null;
    }

    @Override
    public void breakOff(Refusal why) {
        relay.breakOff(why);
        if (background != null) {
            background.cancel(Ending.Cause.OTHER, why);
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
        if (background != null) {
            background.abandon();
        }
        stopFeed();
        if (sent && endpoint != null && (completed || relay.blamesBackend())) {
            pool().report(endpoint, completed ? Endpoint.Result.SERVED : Endpoint.Result.FAILED);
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
