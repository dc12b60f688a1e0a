package io.olc.filter;

import io.olc.limit.Permit;
import io.olc.limit.Tokens;
import io.olc.model.Clock;
import io.olc.model.Usage;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.usage.Outcome;
import io.olc.usage.UsageRecord;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;

/** The one place where a call ends: it settles its limits, releases what it held, and records it. */
public final class Settlement {
    /** What nginx logs for a client that left before any answer. */
    static final int CLIENT_CLOSED_REQUEST = 499;

    private final Charges charges;
    private final Consumer<UsageRecord> records;
    private final Clock clock;
    private final AtomicInteger open = new AtomicInteger();

    public Settlement(Demands demands, Consumer<UsageRecord> records, Clock clock) {
        this.charges = new Charges(demands);
        this.records = records;
        this.clock = clock;
    }

    /** Calls that have begun and are not yet recorded. */
    public int openCalls() {
        return open.get();
    }

    void begin() {
        open.incrementAndGet();
    }

    void finish(Call call, boolean clientLeft) {
        long now = clock.nanos();
        int status = status(call, clientLeft);
        Charges.Charge charge = charges.of(call, clientLeft, status, now);
        Usage usage = charge.usage();
        Permit permit = call.permit();
        if (permit != null && charge.counted()) {
            permit.settle(new Tokens(usage.inputTokens(), usage.outputTokens()));
        } else if (permit != null) {
            permit.refund();
        }
        if (call.dispatch != null) {
            call.dispatch.release(charge.outcome() == Outcome.COMPLETED, usage);
        }
        call.releaseMemory();
        if (call.lease != null) {
            call.lease.release();
        }
        // With neither, a controller of the host application has answered.
        if (call.route != null || call.refusal != null) {
            records.accept(record(call, status, charge, now));
        }
        open.decrementAndGet();
    }

    private static int status(Call call, boolean clientLeft) {
        ServerHttpResponse response = call.exchange.getResponse();
        if (!response.isCommitted()) {
            AnswerRelay relay = call.dispatch == null ? null : call.dispatch.relay();
            if (relay != null && relay.answers()) {
                return relay.status();
            }
            if (clientLeft) {
                return CLIENT_CLOSED_REQUEST;
            }
            if (call.refusal != null) {
                return call.refusal.code().status();
            }
        }
        HttpStatusCode status = response.getStatusCode();
        return status == null ? 200 : status.value();
    }

    private static UsageRecord record(Call call, int status, Charges.Charge charge, long nowNanos) {
        Dispatch dispatch = call.dispatch;
        Target target = dispatch != null ? dispatch.target() : call.inference == null ? null : call.inference.target();
        Pool pool = target != null && Routes.toPool(call.route()) ? target.pool() : null;
        Endpoint endpoint = dispatch == null ? null : dispatch.endpoint();
        return new UsageRecord(
                call.startMillis,
                call.id,
                call.caller == null ? null : call.caller.tenant(),
                call.caller == null ? null : call.caller.keyId(),
                call.model,
                call.modelKnown,
                target == null ? null : target.model(),
                CallTags.shortened(call.path),
                pool == null ? null : pool.name(),
                endpoint == null ? null : endpoint.uri().toString(),
                status,
                charge.outcome(),
                charge.usage(),
                dispatch == null ? 0 : dispatch.queueNanos(nowNanos),
                dispatch == null ? -1 : dispatch.relay().firstOutputNanos(),
                nowNanos - call.startNanos,
                call.refusal,
                call.shadowRefusal,
                call.tags.recorded(),
                charge.outcome() == Outcome.COMPLETED && dispatch == null && !call.passedOn);
    }
}
