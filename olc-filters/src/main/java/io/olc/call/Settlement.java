package io.olc.call;

import io.netty.channel.Channel;
import io.olc.decision.Credentials;
import io.olc.decision.Demands;
import io.olc.decision.RequestFacts;
import io.olc.decision.RequestHead;
import io.olc.decision.RequestTags;
import io.olc.decision.Routes;
import io.olc.decision.Snapshot;
import io.olc.decision.Target;
import io.olc.decision.Verdict;
import io.olc.limit.LimitResult;
import io.olc.limit.Permit;
import io.olc.model.Clock;
import io.olc.model.Price;
import io.olc.model.Refusal;
import io.olc.notify.QuotaUse;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.tenant.Caller;
import io.olc.usage.Outcome;
import io.olc.usage.UsageRecord;
import io.olc.usage.team.TeamRefusals;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.server.reactive.ServerHttpResponse;

/** The one place where calls begin and end. At its end, a call's limits are settled, all that it held goes back, and it is recorded. */
public final class Settlement {
    private static final Logger log = LoggerFactory.getLogger(Settlement.class);

    private final Demands demands;
    private final QuotaUse quotaUse;
    private final List<Consumer<UsageRecord>> recorders;
    private final TeamRefusals refusals;
    private final @Nullable CallTracer tracer;
    private final Clock clock;
    private final AtomicInteger open = new AtomicInteger();

    /** Open calls that no connection leads to any more. */
    private final Set<Call> inBackground = ConcurrentHashMap.newKeySet();

    public Settlement(
            Demands demands,
            QuotaUse quotaUse,
            List<Consumer<UsageRecord>> recorders,
            TeamRefusals refusals,
            @Nullable CallTracer tracer,
            Clock clock) {
        this.refusals = refusals;
        this.tracer = tracer;
        this.demands = demands;
        this.quotaUse = quotaUse;
        this.recorders = recorders;
        this.clock = clock;
    }

    long epochMillis() {
        return clock.epochMillis();
    }

    /** Calls that have begun and are not yet recorded. */
    public int openCalls() {
        return open.get();
    }

    public Call begin(Snapshot snapshot, RequestHead head, Channel channel, ServerHttpResponse response) {
        CallTracer.CallSpan span = tracer == null ? null : tracer.begin(head);
        open.incrementAndGet();
        return new Call(
                RequestFacts.of(snapshot, clock.epochMillis(), head), channel, response, clock.nanos(), this, span);
    }

    void putOff(Call call) {
        inBackground.add(call);
    }

    public boolean hasBackgroundCalls() {
        return !inBackground.isEmpty();
    }

    /** Each ends once its backend has been told. */
    public void breakOffBackgroundCalls(Refusal why) {
        inBackground.forEach(call ->
                call.loop().execute(() -> Objects.requireNonNull(call.attempt()).breakOff(why)));
    }

    /** Each step runs whatever the others throw. */
    void settle(Call call, Ending ending, int status) {
        long now = clock.nanos();
        Charges.Charge charge = charge(call, ending, now);
        BackendAttempt attempt = call.attempt();
        runStep(call, () -> settleLimits(call, charge));
        runStep(call, () -> quotaUse.touched(call.verdict(), call.refusal()));
        if (attempt != null) {
            runStep(call, () -> attempt.release(charge.outcome() == Outcome.COMPLETED, charge.usage()));
        }
        runStep(call, call.resources()::releaseMemory);
        runStep(call, call.resources()::releaseTurn);
        // With neither, a controller of the host application has answered.
        if (call.facts().routeIfAny() != null || call.refusal() != null) {
            runStep(call, () -> {
                UsageRecord record = record(call, ending, status, charge, now);
                recorders.forEach(recorder -> runStep(call, () -> recorder.accept(record)));
                if (record.refusal() != null && record.tenant() != null) {
                    refusals.add(Credentials.user(call.facts()), record);
                }
                CallTracer.CallSpan span = call.span();
                if (span != null) {
                    span.end(call, record);
                }
            });
        }
        if (ending instanceof Ending.Answered answered
                && !charge.usage().estimated()
                && call.request().api().costsTokens()) {
            runStep(call, () -> {
                demands.learn(
                        call.facts(),
                        call.request(),
                        Objects.requireNonNull(attempt).target(),
                        charge.usage());
                answered.unseen().learn(call.facts().caller().tenant(), charge.usage(), now);
            });
        }
        inBackground.remove(call);
        open.decrementAndGet();
    }

    private static Charges.Charge charge(Call call, Ending ending, long nowNanos) {
        try {
            return Charges.withRouteCost(Charges.of(ending, call.verdict(), nowNanos), call);
        } catch (RuntimeException e) {
            log.error("The cost of {} could not be worked out", call.id(), e);
            return Charges.NOT_SERVED;
        }
    }

    private static void runStep(Call call, Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            log.error("A step in the settlement of {} failed", call.id(), e);
        }
    }

    private static void settleLimits(Call call, Charges.Charge charge) {
        Permit permit = call.permit();
        if (permit != null && charge.counted()) {
            permit.settle(call.verdict().demand().settledAt(charge.usage()));
        } else if (permit != null) {
            permit.refund();
        }
    }

    private static UsageRecord record(Call call, Ending ending, int status, Charges.Charge charge, long nowNanos) {
        Verdict verdict = call.verdict();
        BackendAttempt attempt = call.attempt();
        Caller caller = call.facts().callerIfKnown();
        Target target = attempt != null ? attempt.target() : verdict.target();
        Pool pool = target != null && Routes.toPool(call.facts().route()) ? target.pool() : null;
        Endpoint endpoint = attempt == null ? null : attempt.endpoint();
        LimitResult decision = call.limitResult();
        Price price = verdict.demand().price();
        return new UsageRecord(
                call.facts().startMillis(),
                call.id(),
                call.callersId(),
                caller == null ? null : caller.tenant(),
                caller == null ? null : caller.keyId(),
                verdict.tags().model(),
                verdict.modelKnown(),
                target == null ? null : target.model(),
                RequestTags.shortened(call.head().path()),
                pool == null ? null : pool.name(),
                endpoint == null ? null : endpoint.uri().toString(),
                status,
                charge.outcome(),
                charge.usage(),
                price == null ? UsageRecord.UNPRICED : price.of(charge.usage()),
                attempt == null ? 0 : attempt.queueNanos(nowNanos),
                attempt == null ? null : attempt.waitReason(),
                attempt == null ? -1 : attempt.firstOutputNanos(),
                nowNanos - call.startNanos(),
                call.refusal(),
                ObjectUtils.firstNonNull(
                        decision == null ? null : decision.shadowRefusal(),
                        verdict.shadowRefusal(),
                        attempt == null ? null : attempt.shadowRefusal()),
                verdict.tags().recorded(),
                attempt == null && (ending instanceof Ending.AnsweredHere || asksTheGateway(call)),
                DecisionNotes.of(call, nowNanos));
    }

    /** Even if it fails, or a page that polls through an outage would fill the bill with refusals. */
    private static boolean asksTheGateway(Call call) {
        return call.head().path().startsWith("/olc/")
                && call.facts().routeIfAny() != null
                && Routes.isDefault(call.facts().route());
    }
}
