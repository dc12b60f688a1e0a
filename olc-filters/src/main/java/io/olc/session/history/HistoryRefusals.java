package io.olc.session.history;

import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import io.olc.session.Sessions;

/** Why a turn cannot run, or cannot be kept. */
final class HistoryRefusals {
    static final Refusal BUSY =
            Refusal.of(ErrorCode.SESSION_BUSY, "Another turn of this session is running. Retry when it has ended.");
    static final Refusal AWAY = new Refusal(
            ErrorCode.UNAVAILABLE,
            "The session's history cannot be reached, because its store is away. Retry in 1 second.",
            Refusal.REDIS_AWAY,
            null,
            1000);
    static final Refusal LAPSED = Refusal.of(
            ErrorCode.UNAVAILABLE, "The turn lost its hold on the session, and was not stored. Send it again.");
    static final Refusal TENANT_FULL = lasting(
            ErrorCode.INSUFFICIENT_QUOTA,
            "The tenant's session history is at max-tenant-size, or has its share of the store. "
                    + "Delete a session, or wait for one to expire.");

    static final Refusal OTHER_API = Refusal.of(
            ErrorCode.INVALID_REQUEST,
            "This session's history is in another API's format. Use a new session id, or delete the session.");
    static final Refusal UNREADABLE = lasting(
            ErrorCode.UPSTREAM_ERROR,
            "The answer is unreadable or larger than history's max-size, so the turn was not stored.");

    private HistoryRefusals() {}

    /** These can come after the backend has answered, so an SDK's retries would each be paid for in vain. */
    private static Refusal lasting(ErrorCode code, String message) {
        return new Refusal(code, message, Sessions.RULE, null, Refusal.NEVER);
    }

    static Refusal tooLarge(long maxBytes) {
        return Refusal.of(
                ErrorCode.REQUEST_TOO_LARGE,
                "The turn, with the system messages and any tool calls that led to it, is larger than history's max-size of "
                        + maxBytes + " bytes.");
    }

    static boolean is(Throwable failure, Refusal refusal) {
        return failure instanceof RefusedException refused && refused.refusal().equals(refusal);
    }
}
