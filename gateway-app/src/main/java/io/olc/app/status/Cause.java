package io.olc.app.status;

import io.olc.decision.Snapshot;
import io.olc.model.Refusal;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.rule.Rule;
import io.olc.usage.Outcome;
import io.olc.usage.UsageRecord;
import org.jspecify.annotations.Nullable;

/** Why a call was not served, coarsely enough to say whose doing it was. */
public enum Cause {
    OVER_LIMIT,
    BAD_CALL,
    SHED,
    BACKEND,
    /** A backend did not take the key that the gateway sent it, or wanted one. */
    BACKEND_KEY,
    REDIS,
    GATEWAY;

    /** Null if the call was served, or its caller left. */
    static @Nullable Cause of(UsageRecord record, Snapshot snapshot) {
        Refusal refusal = record.refusal();
        if (refusal != null) {
            return switch (refusal.code()) {
                case RATE_LIMIT_EXCEEDED, CONCURRENCY_LIMIT_EXCEEDED, INSUFFICIENT_QUOTA, SESSION_BUSY -> OVER_LIMIT;
                case INVALID_API_KEY, INVALID_REQUEST, NOT_FOUND, REQUEST_TOO_LARGE -> BAD_CALL;
                case ACCESS_DENIED -> lacksPrice(record, refusal, snapshot) ? GATEWAY : BAD_CALL;
                case MODEL_NOT_FOUND -> hidesModels(snapshot) ? BACKEND_KEY : BAD_CALL;
                case OVERLOADED -> "gateway:memory".equals(refusal.rule()) ? GATEWAY : SHED;
                case UPSTREAM_ERROR -> BACKEND;
                // No retry helps a call that asks for more than can be written in time.
                case UPSTREAM_TIMEOUT -> refusal.retryAfterMillis() == Refusal.NEVER ? BAD_CALL : BACKEND;
                case UNAVAILABLE -> ofUnavailable(record, refusal);
            };
        }
        if (record.outcome() == Outcome.CANCELLED) {
            return null;
        }
        if (record.status() == 429) {
            return SHED;
        }
        if ((record.status() == 401 || record.status() == 403)
                && record.endpoint() != null
                && snapshot.pools().all().stream()
                        .anyMatch(pool -> pool.name().equals(record.pool()) && keyIsOurs(pool, snapshot))) {
            return BACKEND_KEY;
        }
        if (record.status() >= 400 && record.status() < 500) {
            return BAD_CALL;
        }
        return record.status() >= 500 || record.outcome() == Outcome.FAILED ? BACKEND : null;
    }

    /** Only a gateway without tenants passes a caller's own key on, and only if the pool has none. */
    static boolean keyIsOurs(Pool pool, Snapshot snapshot) {
        return pool.config().apiKey() != null || !snapshot.tenants().open();
    }

    /** Whether the models of some pool are unknown because it refuses the gateway's key. */
    private static boolean hidesModels(Snapshot snapshot) {
        return snapshot.pools().all().stream()
                .anyMatch(pool -> pool.models().isEmpty()
                        && keyIsOurs(pool, snapshot)
                        && pool.endpoints().stream().anyMatch(Endpoint::wantsAnotherKey));
    }

    private static boolean lacksPrice(UsageRecord record, Refusal refusal, Snapshot snapshot) {
        Rule rule = refusal.rule() == null ? null : snapshot.rules().named(refusal.rule());
        return rule != null && rule.limitsSpend() && rule.gate() == null && record.modelKnown();
    }

    private static Cause ofUnavailable(UsageRecord record, Refusal refusal) {
        if (Refusal.REDIS_AWAY.equals(refusal.rule())) {
            return REDIS;
        }
        boolean noEndpoint = record.pool() != null && record.endpoint() == null;
        boolean noPool = record.pool() == null && record.model() != null && !record.modelKnown();
        return noEndpoint || noPool ? BACKEND : GATEWAY;
    }
}
