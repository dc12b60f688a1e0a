package io.olc.limit;

import io.olc.model.Durations;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.Unit;

/** Explains why a call does not fit a counter, and for how long. */
final class Refusals {
    /** Nobody knows when a running call will end and give something back. */
    private static final long WAIT_FOR_OTHER_CALLS_MILLIS = 1000;

    private Refusals() {}

    static Refusal of(Reading reading, Tokens reservation) {
        Limit limit = reading.limit();
        long needed = reservation.neededOf(limit.unit());
        long used = reading.usedWhole();
        if (needed > limit.capacity() + reading.granted()) {
            String state = "this call's input alone is about " + limit.figure(needed)
                    + ". This is the gateway's limit, not the model's: raise " + settingOf(limit) + ", or send less";
            return refusal(ErrorCode.REQUEST_TOO_LARGE, limit, used, state, Refusal.NEVER);
        }
        String need = needed > 1 ? ", and this call needs about " + limit.figure(needed) : "";
        if (reading.granted() > 0) {
            need += ", with " + limit.figure(reading.granted()) + " granted on top";
        }
        String state = limit.figure(used) + " used" + need;
        if (reading.capacity() < limit.capacity()) {
            state += ", of the " + reading.capacity() + " that are left to a session this busy";
        }
        if (limit.kind() == Limit.Kind.RATE || limit.kind() == Limit.Kind.WINDOW) {
            long wait = Math.max(1, reading.millisUntilLeft(needed));
            return refusal(ErrorCode.RATE_LIMIT_EXCEEDED, limit, used, state, wait);
        }
        if (limit.kind() == Limit.Kind.CONCURRENCY) {
            return refusal(
                    ErrorCode.CONCURRENCY_LIMIT_EXCEEDED, limit, used, used + " running", WAIT_FOR_OTHER_CALLS_MILLIS);
        }
        if (reading.spent() + needed > reading.capacity()) {
            return refusal(ErrorCode.INSUFFICIENT_QUOTA, limit, used, state, reading.periodLeftMillis());
        }
        if (!reading.fitsAlone(reservation)) {
            return ofTooManyChoices(reading, reservation);
        }
        if (reading.heldByBounds(reservation)) {
            return ofRunningBounds(reading);
        }
        state = limit.figure(reading.spent()) + " used and " + limit.figure(reading.reserved())
                + " reserved by running calls" + need;
        return refusal(ErrorCode.RATE_LIMIT_EXCEEDED, limit, used, state, WAIT_FOR_OTHER_CALLS_MILLIS);
    }

    /** For a call that has not had its turn at a limit. */
    static Refusal ofLine(Limit limit) {
        ErrorCode code =
                limit.kind() == Limit.Kind.RATE ? ErrorCode.RATE_LIMIT_EXCEEDED : ErrorCode.CONCURRENCY_LIMIT_EXCEEDED;
        return refusal(code, limit, limit.capacity(), "too many calls are waiting for it", WAIT_FOR_OTHER_CALLS_MILLIS);
    }

    /** What in the file bounds a single call. */
    private static String settingOf(Limit limit) {
        String amount = "'" + limit.unit().word() + "'";
        if (limit.kind() == Limit.Kind.WINDOW) {
            return amount + " under 'sessions'";
        }
        return "that limit's " + (limit.kind() == Limit.Kind.RATE ? "'burst'" : amount);
    }

    /** For a call or a stream that has to leave what is left of a quota to calls that cannot be cut. */
    static Refusal ofRunningBounds(Reading reading) {
        Limit limit = reading.limit();
        String state = limit.figure(reading.spent()) + " used, and running calls that cannot be cut may use up to "
                + limit.figure(reading.bounds().total()) + " more";
        return refusal(
                ErrorCode.RATE_LIMIT_EXCEEDED,
                reading.limit(),
                reading.usedWhole(),
                state,
                WAIT_FOR_OTHER_CALLS_MILLIS);
    }

    private static Refusal ofTooManyChoices(Reading reading, Tokens call) {
        Limit limit = reading.limit();
        Unit unit = limit.unit();
        long room = unit.outputFor(reading.capacity() - reading.spent() - call.withOutput(unit, 0), call.price());
        long cap = room / (call.choices() - 1);
        String state = limit.figure(reading.spent()) + " used, and this call's " + call.choices()
                + " choices (prompts × n) may have up to "
                + call.choiceBound() + " tokens each. It would fit with "
                + (cap > 0 ? "max_tokens of at most " + cap + ", with " : "")
                + "at most " + (room / call.choiceBound() + 1) + " choices, or as a stream";
        return refusal(ErrorCode.INSUFFICIENT_QUOTA, reading.limit(), reading.usedWhole(), state, Refusal.NEVER);
    }

    private static Refusal refusal(ErrorCode code, Limit limit, long used, String state, long waitMillis) {
        Limit.Owner owner = limit.owner();
        String wait = waitMillis == Refusal.NEVER
                ? "Waiting will not help."
                : "Retry in " + Durations.spoken(waitMillis) + ".";
        String message = "Rule '" + owner.rule() + "' allows " + limit.describe() + ": " + state + ". " + wait
                + (owner.message() == null ? "" : " " + owner.message());
        return new Refusal(
                code, message, owner.rule(), new Refusal.Overrun(limit.unit(), limit.capacity(), used), waitMillis);
    }
}
