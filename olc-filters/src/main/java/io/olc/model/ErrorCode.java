package io.olc.model;

import java.util.Locale;

/** The {@code error.code} of each answer that the gateway gives in its own name. */
public enum ErrorCode {
    RATE_LIMIT_EXCEEDED(429),
    CONCURRENCY_LIMIT_EXCEEDED(429),
    INSUFFICIENT_QUOTA(429),
    OVERLOADED(429),
    INVALID_API_KEY(401),
    ACCESS_DENIED(403),
    INVALID_REQUEST(400),
    MODEL_NOT_FOUND(404),
    NOT_FOUND(404),
    SESSION_BUSY(409),
    REQUEST_TOO_LARGE(413),
    UPSTREAM_ERROR(502),
    UNAVAILABLE(503),
    UPSTREAM_TIMEOUT(504);

    private final int status;
    private final String word = name().toLowerCase(Locale.ROOT);

    ErrorCode(int status) {
        this.status = status;
    }

    public int status() {
        return status;
    }

    public String word() {
        return word;
    }
}
