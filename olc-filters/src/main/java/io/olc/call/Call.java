package io.olc.call;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.olc.decision.RequestFacts;
import io.olc.decision.RequestHead;
import io.olc.decision.RequestTags;
import io.olc.decision.Snapshot;
import io.olc.decision.Verdict;
import io.olc.limit.LimitResult;
import io.olc.limit.Permit;
import io.olc.llm.Api;
import io.olc.llm.ErrorBodies;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Clock;
import io.olc.model.Priority;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import io.olc.model.settings.LimitConfig;
import io.olc.session.history.Turn;
import io.olc.tenant.Caller;
import io.olc.usage.Outcome;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** One request, from its arrival to its end. It changes only on its event loop, and ends once. */
public final class Call {
    public static final String ID_HEADER = "x-request-id";

    /** What nginx logs for a client that left before any answer. */
    private static final int CLIENT_CLOSED_REQUEST = 499;

    // Never the caller's own id: a backend that is sent the same one twice confuses the two calls.
    private final String id = newId();
    private final @Nullable String callersId;
    private final Channel channel;
    private final ServerHttpResponse response;
    private final Settlement settlement;
    private final long startNanos;
    private final CallResources resources = new CallResources();

    private final CallTracer.@Nullable CallSpan span;
    private Verdict verdict;
    private @Nullable Api api;
    private List<String> credentials = List.of();
    private @Nullable LimitResult limitResult;
    private @Nullable Turn turn;
    private @Nullable BackendAttempt attempt;
    private @Nullable Long askedLimitsAt;
    private long decidedAtMillis;
    private long limitedAtMillis;
    private boolean passedOn;
    private long reportedCost = -1;
    private @Nullable Refusal refusal;
    private boolean ended;

    Call(
            RequestFacts facts,
            Channel channel,
            ServerHttpResponse response,
            long startNanos,
            Settlement settlement,
            CallTracer.@Nullable CallSpan span) {
        this.verdict = Verdict.undecided(facts, null);
        this.api = Api.endingOf(facts.head().path());
        String sentId = facts.head().headerText(ID_HEADER);
        this.callersId = sentId == null || sentId.isEmpty() ? null : RequestTags.shortened(sentId);
        this.channel = channel;
        this.response = response;
        this.startNanos = startNanos;
        this.settlement = settlement;
        this.span = span;
    }

    private static String newId() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        return "req_" + HexFormat.of().toHexDigits(random.nextLong())
                + HexFormat.of().toHexDigits(random.nextInt());
    }

    public void routed(Route route) {
        verdict = Verdict.undecided(facts().withRoute(route), null);
    }

    public void identified(Caller caller) {
        verdict = Verdict.undecided(facts().withCaller(caller), null);
        if (!snapshot().tenants().open()) {
            // A copy, since a route's filter may put the backend's own credentials in their place.
            credentials = new ArrayList<>(head().headers(RequestHead.AUTHORIZATION));
            credentials.addAll(head().headers(RequestHead.API_KEY));
        }
    }

    /** Its body is about to be read, or read again, as a request to this API. */
    public void reading(Api as, MemoryBudget.Claim room) {
        giveBackLimits();
        api = as;
        resources.holdBody(room);
    }

    /** Any limits that an earlier verdict took go back. */
    public void decided(Verdict given) {
        giveBackLimits();
        verdict = given;
        decidedAtMillis = settlement.epochMillis();
    }

    /** It has the same counters as the earlier verdict, and keeps what that took. */
    void confirmed(Verdict same) {
        verdict = same;
    }

    private void giveBackLimits() {
        Permit permit = permit();
        if (permit != null) {
            permit.refund();
        }
        limitResult = null;
    }

    void turnAsked(Turn asked, Verdict enlarged) {
        turn = asked;
        verdict = enlarged;
    }

    /** The first time, so that it keeps its place in a line if it is decided again. */
    long askedLimitsAt(Clock clock) {
        if (askedLimitsAt == null) {
            askedLimitsAt = clock.nanos();
        }
        return askedLimitsAt;
    }

    /** Whether it is past its rates, and may only use a pool that is idle. */
    public boolean overLimit() {
        return limitResult != null && limitResult.overLimit();
    }

    public Priority priority() {
        return overLimit() ? Priority.BATCH : verdict.priority();
    }

    void limited(LimitResult made) {
        limitResult = made;
        limitedAtMillis = settlement.epochMillis();
        Permit permit = made.permit();
        if (ended && permit != null) {
            permit.refund();
        }
    }

    /** A route's Retry filter makes more than one attempt. */
    public void attempted(BackendAttempt next) {
        if (attempt != null) {
            attempt.close();
            attempt.release(false, Usage.NONE);
        }
        attempt = next;
    }

    /** The framework's own routing has taken the call. */
    public void passedOn() {
        passedOn = true;
    }

    /** Takes the value of its route's usage header. */
    public void costReported(@Nullable String value) {
        double cost = NumberUtils.toDouble(value, -1);
        reportedCost = cost >= 0 && cost <= (double) LimitConfig.MAX_AMOUNT ? (long) Math.ceil(cost) : -1;
    }

    long reportedCost() {
        return reportedCost;
    }

    /** The client gets this in place of an answer, or of the rest of one. */
    public void refused(Refusal why) {
        refusal = why;
    }

    /** Where nothing can be added to the answer, only a broken connection tells the client that it is not whole. */
    public void abort(Refusal why) {
        refusal = why;
        end(false);
        channel.close();
    }

    /**
     * Settles, releases and records the call; only the first time counts, and none while its work outlives the client.
     * On any thread.
     */
    public void end(boolean clientLeft) {
        if (!loop().inEventLoop()) {
            loop().execute(() -> end(clientLeft));
        } else if (!ended && attempt != null && attempt.outlivesClient()) {
            settlement.putOff(this);
        } else if (!ended) {
            ended = true;
            int status = status(clientLeft);
            settlement.settle(this, ending(clientLeft, status), status);
        }
    }

    private int status(boolean clientLeft) {
        if (!response.isCommitted()) {
            if (attempt != null && attempt.status() != 0) {
                return attempt.status();
            }
            if (clientLeft || refusal != null) {
                return refusal == null || clientLeft ? CLIENT_CLOSED_REQUEST : ErrorBodies.status(api, refusal);
            }
        }
        HttpStatusCode status = response.getStatusCode();
        return status == null ? 200 : status.value();
    }

    private Ending ending(boolean clientLeft, int status) {
        Ending atBackend = attempt == null ? null : attempt.ending(clientLeft);
        boolean callersFault = refusal != null && refusal.code().status() < 500;
        if (atBackend != null) {
            return atBackend;
        }
        if (passedOn && !callersFault) {
            Outcome outcome = refusal != null ? Outcome.FAILED : clientLeft ? Outcome.CANCELLED : Outcome.COMPLETED;
            return status >= 400 && status != CLIENT_CLOSED_REQUEST
                    ? new Ending.NotServed()
                    : new Ending.PassedOn(outcome, reportedCost);
        }
        if (clientLeft && !passedOn) {
            return new Ending.LeftEarly();
        }
        if (attempt != null && refusal != null && !callersFault) {
            return new Ending.NotServed();
        }
        return refusal != null || status >= 400 ? new Ending.Refused() : new Ending.AnsweredHere();
    }

    /** Runs a step that takes something on the call's loop, where it cannot race with the call's end. */
    public Mono<Void> onLoop(Supplier<Mono<Void>> step) {
        return loop().inEventLoop() ? step.get() : Mono.defer(step).subscribeOn(Schedulers.fromExecutor(loop()));
    }

    /** Credentials that a route's filter added are the backend's, and are not the caller's key. */
    public boolean isCallersKey(String header, String value) {
        return (header.equalsIgnoreCase(RequestHead.AUTHORIZATION) || header.equalsIgnoreCase(RequestHead.API_KEY))
                && credentials.contains(value);
    }

    public String id() {
        return id;
    }

    /** The id that the caller gave it, if any. */
    @Nullable
    String callersId() {
        return callersId;
    }

    /** Null unless calls are traced. */
    public CallTracer.@Nullable CallSpan span() {
        return span;
    }

    public Channel channel() {
        return channel;
    }

    public EventLoop loop() {
        return channel.eventLoop();
    }

    /** As it was before any route's filter wrapped it. */
    public ServerHttpResponse response() {
        return response;
    }

    /** 0 until it is decided. */
    long decidedAtMillis() {
        return decidedAtMillis;
    }

    /** 0 until its limits have answered. */
    long limitedAtMillis() {
        return limitedAtMillis;
    }

    public long startNanos() {
        return startNanos;
    }

    public CallResources resources() {
        return resources;
    }

    /** Until the call is decided, one that holds only its facts. */
    public Verdict verdict() {
        return verdict;
    }

    public RequestFacts facts() {
        return verdict.facts();
    }

    public Snapshot snapshot() {
        return facts().snapshot();
    }

    public RequestHead head() {
        return facts().head();
    }

    /** Only for an inference request that has been read. */
    public LlmRequest request() {
        return Objects.requireNonNull(facts().request());
    }

    /** The API in whose shape errors are given. */
    public @Nullable Api api() {
        return api;
    }

    public @Nullable LimitResult limitResult() {
        return limitResult;
    }

    public @Nullable Permit permit() {
        return limitResult == null ? null : limitResult.permit();
    }

    public @Nullable Turn turn() {
        return turn;
    }

    public @Nullable BackendAttempt attempt() {
        return attempt;
    }

    public boolean wasPassedOn() {
        return passedOn;
    }

    public @Nullable Refusal refusal() {
        return refusal;
    }

    public boolean ended() {
        return ended;
    }
}
