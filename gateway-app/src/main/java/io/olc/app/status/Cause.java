package io.olc.app.status;

import io.olc.model.Refusal;
import io.olc.usage.Outcome;
import io.olc.usage.UsageRecord;
import org.jspecify.annotations.Nullable;

/** Why a call was not served, coarsely enough to say whose doing it was. */
public enum Cause {
    OVER_LIMIT,
    BAD_CALL,
    SHED,
    BACKEND,
    REDIS,
    GATEWAY;

    /** Null if the call was served, or its caller left. */
    static @Nullable Cause of(UsageRecord record) {
        Refusal refusal = record.refusal();
        if (refusal != null) {
            return switch (refusal.code()) {
                case RATE_LIMIT_EXCEEDED, CONCURRENCY_LIMIT_EXCEEDED, INSUFFICIENT_QUOTA, SESSION_BUSY -> OVER_LIMIT;
                case INVALID_API_KEY, ACCESS_DENIED, INVALID_REQUEST, MODEL_NOT_FOUND, NOT_FOUND, REQUEST_TOO_LARGE ->
                    BAD_CALL;
                case OVERLOADED -> "gateway:memory".equals(refusal.rule()) ? GATEWAY : SHED;
                case UPSTREAM_ERROR, UPSTREAM_TIMEOUT -> BACKEND;
                case UNAVAILABLE -> ofUnavailable(record, refusal);
            };
        }
        if (record.outcome() == Outcome.CANCELLED) {
            return null;
        }
        if (record.status() == 429) {
            return SHED;
        }
        if (record.status() >= 400 && record.status() < 500) {
            return BAD_CALL;
        }
        return record.status() >= 500 || record.outcome() == Outcome.FAILED ? BACKEND : null;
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
