package io.olc.proxy;

import io.netty.handler.codec.http.FullHttpRequest;
import io.olc.call.Call;
import io.olc.call.Ending;
import io.olc.call.UnseenOutput;
import io.olc.decision.Routes;
import io.olc.decision.Target;
import io.olc.decision.TenantSeparation;
import io.olc.llm.request.Forwarding;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.PoolConfig;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.pool.http.BackendConnection;
import io.olc.pool.http.BackendListener;
import io.olc.pool.schedule.Ticket;
import io.olc.proxy.client.StreamedUpload;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gets a call's request to the one endpoint at which it has a place, and has the answer heard. For use on the call's loop. */
final class Sending {
    private static final Logger log = LoggerFactory.getLogger(Sending.class);

    private final Call call;
    private final RoutedRequest routed;
    private final Dispatcher dispatcher;
    private final AnswerRelay relay;
    private final Target target;
    private final Pool pool;
    private final Endpoint endpoint;
    private final Ticket ticket;
    private final boolean repeatable;

    private @Nullable BackgroundResponse background;
    private @Nullable UploadFeed feed;
    private boolean onReusedConnection;
    private boolean saltInDoubt;
    private boolean saltRefused;
    private boolean sent;
    private long sentAtNanos;
    private boolean stopped;

    Sending(
            RoutedRequest routed,
            Dispatcher dispatcher,
            AnswerRelay relay,
            Target target,
            Endpoint endpoint,
            Ticket ticket,
            boolean repeatable) {
        this.call = routed.call();
        this.routed = routed;
        this.dispatcher = dispatcher;
        this.relay = relay;
        this.target = target;
        this.pool = Objects.requireNonNull(target.pool());
        this.endpoint = endpoint;
        this.ticket = ticket;
        this.repeatable = repeatable;
    }

    void begin() {
        if (wantsSaltAtStranger() && Routes.toPool(call.facts().route())) {
            // Its list of models tells whether it takes the salt.
            dispatcher.lister.firstListing(pool, endpoint).thenRunAsync(this::reuseOrConnect, call.loop());
        } else {
            reuseOrConnect();
        }
    }

    private boolean wantsSaltAtStranger() {
        return pool.isStranger(endpoint) && TenantSeparation.wantsSalt(call.facts(), call.request(), pool);
    }

    private void reuseOrConnect() {
        // A spare one may prove stale, and an upload cannot be sent again.
        BackendConnection spare = routed.upload() == null ? endpoint.origin().reuse(call.loop()) : null;
        onReusedConnection = spare != null;
        if (spare != null) {
            send(spare);
        } else {
            connect();
        }
    }

    private void connect() {
        sent = false;
        onReusedConnection = false;
        endpoint.origin()
                .connect(call.loop(), Routes.connectTimeoutMillis(call.facts().route()))
                .subscribe(this::send, error -> {
                    log.debug("Cannot connect to {}: {}", endpoint.uri(), error.toString());
                    call.loop().execute(() -> relay.onFailure(BackendListener.Failure.NOT_SENT));
                });
    }

    private void send(BackendConnection connection) {
        if (stopped) {
            connection.abort();
            return;
        }
        saltInDoubt = !saltRefused && wantsSaltAtStranger();
        Forwarding forwarding = dispatcher.forwarding(call, target.model(), pool, endpoint, saltInDoubt);
        PoolConfig config = pool.config();
        FullHttpRequest request;
        try {
            request = routed.to(endpoint, config, forwarding);
        } catch (IllegalArgumentException badHeader) {
            // A route's filter can copy part of the path into a header. The endpoint is not to blame.
            connection.abort();
            relay.breakOff(Refusal.of(ErrorCode.INVALID_REQUEST, "The route made a header that HTTP does not allow."));
            return;
        }
        PoolConfig.Timeouts timeouts = Routes.timeouts(call.facts().route(), config.timeouts());
        sent = true;
        sentAtNanos = dispatcher.clock.nanos();
        var unseen = new UnseenOutput(
                call.request(), forwarding, endpoint, dispatcher.speeds, target.boundedName(), sentAtNanos);
        if (call.request().background()) {
            var keeper = new ResponseKeeper(dispatcher.prober, endpoint, call.request(), request, forwarding);
            background = new BackgroundResponse(
                    call, relay, connection, keeper, ticket, config.timeouts(), unseen, dispatcher.clock);
        }
        Runnable letGo = background == null ? connection::abort : background::goOnAlone;
        relay.listenTo(
                new BackendLink(connection, letGo, ticket, timeouts, forwarding),
                unseen,
                repeatable,
                target.fallback() != null || saltInDoubt);
        StreamedUpload upload = routed.upload();
        if (upload == null) {
            connection.send(request, timeouts.firstToken(), background == null ? relay : background);
        } else {
            feed = new UploadFeed(call, upload, dispatcher, ticket, relay::breakOff);
            connection.send(request, feed.start(forwarding, timeouts.firstToken()), timeouts.firstToken(), relay);
        }
    }

    /** True if it tries again because its connection had gone stale, which says nothing of the endpoint. */
    boolean reconnects() {
        if (!onReusedConnection) {
            return false;
        }
        connect();
        return true;
    }

    /**
     * True if it tries again because a server of unknown kind may have refused the salt. Nothing is learnt from that,
     * since any caller can make vLLM refuse a request.
     */
    boolean resendsUnsalted(int status) {
        if (!saltInDoubt || (status != 400 && status != 422) || !routed.holdBody()) {
            return false;
        }
        saltRefused = true;
        relay.abortBackend();
        connect();
        return true;
    }

    boolean sent() {
        return sent;
    }

    long sentAtNanos() {
        return sentAtNanos;
    }

    boolean outlivesClient() {
        return background != null && background.open();
    }

    /** Null if the backend cannot have begun the work. */
    @Nullable
    Ending ending(boolean clientLeft) {
        Ending followed = background == null ? null : background.ending();
        boolean begun = sent && (feed == null || feed.delivered() || relay.status() != 0);
        return followed != null ? followed : begun ? relay.ending(clientLeft) : null;
    }

    /** Stops work that a closed connection does not. */
    void cancel(Refusal why) {
        if (background != null) {
            background.cancel(Ending.Cause.OTHER, why);
        }
    }

    /** The call has ended, or has left this endpoint. */
    void stop() {
        stopped = true;
        if (background != null) {
            background.abandon();
        }
        if (feed != null) {
            feed.stop();
        }
    }
}
