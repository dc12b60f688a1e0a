package io.olc.model;

import org.jspecify.annotations.Nullable;

/**
 * Why the gateway turns a call away or breaks it off.
 *
 * @param rule the rule that decided, if one did
 * @param overrun the limit that the call did not fit, if there is one
 * @param retryAfterMillis the wait until a retry can pass: 0 if none is known, {@link #NEVER} if none will help
 */
public record Refusal(
        ErrorCode code,
        String message,
        @Nullable String rule,
        @Nullable Overrun overrun,
        long retryAfterMillis) {

    public static final long NEVER = Long.MAX_VALUE;

    /** Stands for the rule where a call is refused for want of Redis. */
    public static final String REDIS_AWAY = "gateway:redis";

    public record Overrun(Unit unit, long limit, long used) {}

    public static Refusal of(ErrorCode code, String message) {
        return new Refusal(code, message, null, null, 0);
    }

    public RefusedException toException() {
        return new RefusedException(this);
    }
}
