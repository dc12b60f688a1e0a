package io.olc.filter;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.olc.filter.http.BodyBudget;
import io.olc.limit.Decision;
import io.olc.limit.Demand;
import io.olc.limit.Permit;
import io.olc.llm.Api;
import io.olc.llm.LlmRequest;
import io.olc.model.Clock;
import io.olc.model.Refusal;
import io.olc.rule.Rule;
import io.olc.session.SessionKey;
import io.olc.session.history.HistoryStore;
import io.olc.session.history.Turn;
import io.olc.tenant.Caller;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** All that is known of one request, filled in stage by stage. What it holds changes only on its event loop. */
final class Call {
    static final String ATTRIBUTE = Call.class.getName();

    /**
     * An inference request, as the gateway read it.
     *
     * @param body what was handed on to route filters; any other means that one of them replaced it
     */
    record Inference(LlmRequest request, Target target, Flux<DataBuffer> body) {}

    final String id;
    final Snapshot snapshot;
    final ServerWebExchange exchange;
    final Channel channel;
    final long startMillis;
    final long startNanos;
    private final Settlement settlement;
    String path;

    // Match
    @Nullable
    Route route;

    @Nullable
    Caller caller;
    /** The header values that the caller sent as its key, which no backend may see. */
    List<String> credentials = List.of();

    @Nullable
    Api api;

    @Nullable
    String model;

    boolean modelKnown;

    @Nullable
    Inference inference;

    BodyBudget.@Nullable Claim room;
    BodyBudget.@Nullable Claim bodyClaim;
    final CallTags tags = new CallTags(this);
    List<Rule> rules = List.of();
    Demand demand = Demand.NO_TOKENS;

    @Nullable
    SessionKey session;

    // Admission and flow
    @Nullable
    Decision decision;

    @Nullable
    Refusal shadowRefusal;

    // History
    HistoryStore.@Nullable Lease lease;

    @Nullable
    Turn turn;

    // Routing
    @Nullable
    Dispatch dispatch;
    /** The framework's own routing has taken the call. */
    boolean passedOn;
    /** What the backend of such a call said that it cost; negative if it did not say. */
    long reportedCost = -1;

    // Ending
    @Nullable
    Refusal refusal;

    boolean ended;

    Call(
            String id,
            Snapshot snapshot,
            ServerWebExchange exchange,
            Channel channel,
            Clock clock,
            Settlement settlement) {
        this.id = id;
        this.snapshot = snapshot;
        this.exchange = exchange;
        this.channel = channel;
        this.startMillis = clock.epochMillis();
        this.startNanos = clock.nanos();
        this.settlement = settlement;
        this.path = exchange.getRequest().getURI().getRawPath();
    }

    static Call of(ServerWebExchange exchange) {
        return exchange.getRequiredAttribute(ATTRIBUTE);
    }

    EventLoop loop() {
        return channel.eventLoop();
    }

    /** Runs a step that takes something on the call's loop, where it cannot race with the call's end. */
    Mono<Void> onLoop(Supplier<Mono<Void>> step) {
        return loop().inEventLoop() ? step.get() : Mono.defer(step).subscribeOn(Schedulers.fromExecutor(loop()));
    }

    Route route() {
        return Objects.requireNonNull(route);
    }

    Caller caller() {
        return Objects.requireNonNull(caller);
    }

    @Nullable
    Permit permit() {
        return decision == null ? null : decision.permit();
    }

    void releaseMemory() {
        releaseBody();
        if (room != null) {
            room.release();
        }
    }

    void releaseBody() {
        if (bodyClaim != null) {
            bodyClaim.release();
            bodyClaim = null;
        }
    }

    /** Settles, releases and records the call; only the first time counts. */
    void end(boolean clientLeft) {
        if (!loop().inEventLoop()) {
            loop().execute(() -> end(clientLeft));
        } else if (!ended) {
            ended = true;
            settlement.finish(this, clientLeft);
        }
    }
}
