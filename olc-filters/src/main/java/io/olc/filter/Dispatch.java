package io.olc.filter;

import io.netty.handler.codec.http.FullHttpRequest;
import io.olc.llm.Forwarding;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.PoolConfig;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.pool.http.BackendConnection;
import io.olc.pool.http.Deadline;
import io.olc.pool.schedule.PoolScheduler;
import io.olc.pool.schedule.Ticket;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.MonoSink;

/**
 * Gets an inference call through a pool's queue to an endpoint. It tries another endpoint, or the alias's fallback, only
 * while no backend can have started the work.
 */
final class Dispatch implements Ticket.Listener<Endpoint> {
    static final Refusal TIMED_OUT = Refusal.of(ErrorCode.UPSTREAM_TIMEOUT, "The backend stayed silent for too long.");

    private static final Logger log = LoggerFactory.getLogger(Dispatch.class);

    private final Call call;
    private final BackendRequests requests;
    private final Dispatcher dispatcher;
    private final Clock clock;
    private final AnswerRelay relay;
    private final long queuedAtNanos;

    private Target target;
    private @Nullable Ticket ticket;
    private @Nullable Endpoint endpoint;
    private @Nullable Deadline overdue;
    private boolean waiting;
    private boolean onReusedConnection;
    private boolean sent;
    private long sentAtNanos;
    private boolean released;

    Dispatch(Call call, BackendRequests requests, Target target, MonoSink<Void> head, Dispatcher dispatcher) {
        this.call = call;
        this.requests = requests;
        this.target = target;
        this.dispatcher = dispatcher;
        this.clock = dispatcher.clock;
        this.queuedAtNanos = clock.nanos();
        this.relay = new AnswerRelay(call, requests.exchange().getResponse(), head, clock, this::onNotSent);
    }

    void queue() {
        relay.beatEvery(pool().config().heartbeat());
        waiting = true;
        Target queuedFor = target;
        Ticket submitted = pool().scheduler().submit(Jobs.of(call, target.model(), !pool().saltsCache()), this);
        // It may have been shed, and queued for the fallback, before submit returned.
        if (target.equals(queuedFor)) {
            ticket = submitted;
            watchWait();
        }
    }

    /** A pool that a reload has removed gets no more ticks, so a call that waits there has to bring its own. */
    private void watchWait() {
        if (released || !waiting) {
            return;
        }
        if (overdue == null) {
            overdue = new Deadline(call.loop(), this::tickIfWaiting);
        }
        Duration maxWait = pool().config().queue().maxWait().get(Jobs.priority(call));
        overdue.setIn(PoolScheduler.TICK.plus(Objects.requireNonNull(maxWait)));
    }

    private void tickIfWaiting() {
        if (waiting) {
            pool().scheduler().tick();
            watchWait();
        }
    }

    @Override
    public void shed(Refusal refusal) {
        if (!call.loop().inEventLoop()) {
            call.loop().execute(() -> shed(refusal));
        } else if (!released && target.fallback() != null) {
            fallBack(target.fallback());
        } else if (!released) {
            relay.breakOff(inPoolsName(refusal));
        }
    }

    private void fallBack(Target fallback) {
        target = fallback;
        endpoint = null;
        waiting = false;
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
        waiting = false;
        BackendConnection spare = at.origin().reuse(call.loop());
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
                .connect(call.loop(), Routes.connectTimeoutMillis(call.route()))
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
            request = requests.to(to, config, forwarding);
        } catch (IllegalArgumentException badHeader) {
            // A route's filter can copy part of the path into a header. The endpoint is not to blame.
            connection.abort();
            relay.breakOff(Refusal.of(ErrorCode.INVALID_REQUEST, "The route made a header that HTTP does not allow."));
            return;
        }
        PoolConfig.Timeouts timeouts = Routes.timeouts(call.route(), config.timeouts());
        sent = true;
        sentAtNanos = clock.nanos();
        relay.listenTo(
                new BackendLink(connection, Objects.requireNonNull(ticket), timeouts, forwarding),
                new UnseenOutput(
                        Objects.requireNonNull(call.inference).request(),
                        forwarding,
                        to,
                        dispatcher.speeds,
                        target.boundedName(),
                        sentAtNanos));
        connection.send(request, timeouts.firstToken(), relay);
    }

    private void onNotSent() {
        if (released) {
            return;
        }
        sent = false;
        if (onReusedConnection) {
            // That connection had gone stale, which says nothing of the endpoint.
            onReusedConnection = false;
            connect();
        } else {
            pool().report(Objects.requireNonNull(endpoint), Endpoint.Result.UNREACHABLE);
            waiting = true;
            Objects.requireNonNull(ticket).retry();
            watchWait();
        }
    }

    private Pool pool() {
        return Objects.requireNonNull(target.pool());
    }

    AnswerRelay relay() {
        return relay;
    }

    /** The last one tried. */
    Target target() {
        return target;
    }

    /** The last one tried. */
    @Nullable
    Endpoint endpoint() {
        return endpoint;
    }

    /** Whether a backend has the request, and so may have worked on it. */
    boolean sent() {
        return sent;
    }

    long queueNanos(long nowNanos) {
        return (sent ? sentAtNanos : nowNanos) - queuedAtNanos;
    }

    /** Gives up the call's place in the pool, and tells the pool how it went. Only the first time counts. */
    void release(boolean completed, Usage usage) {
        if (released) {
            return;
        }
        released = true;
        if (overdue != null) {
            overdue.cancel();
        }
        if (sent && endpoint != null && (completed || relay.backendFailed())) {
            pool().report(endpoint, completed ? Endpoint.Result.SERVED : Endpoint.Result.FAILED);
        }
        if (ticket != null) {
            Refusal wouldHave = ticket.shadowRefusal();
            if (wouldHave != null && call.shadowRefusal == null) {
                call.shadowRefusal = inPoolsName(wouldHave);
            }
            ticket.end(completed, usage);
        }
    }

    /** Stops whatever is still going on. */
    void close() {
        relay.close();
        release(false, Usage.NONE);
    }
}
