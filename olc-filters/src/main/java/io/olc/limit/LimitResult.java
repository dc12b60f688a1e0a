package io.olc.limit;

import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.Unit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the limits say to a call: a permit or a refusal.
 *
 * @param shadowRefusal what a shadow rule would have told a call that passed
 * @param overLimit whether it passed only because its pool seemed idle, and takes nothing of the rates that it is past
 *
 */
public record LimitResult(
        @Nullable Permit permit,
        @Nullable Refusal refusal,
        @Nullable Refusal shadowRefusal,
        List<Reading> readings,
        boolean overLimit) {
    private static final Refusal UNDECIDED = new Refusal(
            ErrorCode.UNAVAILABLE,
            "The limits cannot be checked, because their store is away. Retry in 1 second.",
            Refusal.REDIS_AWAY,
            null,
            1000);

    public static LimitResult of(LimitStore.Result result, Demand demand) {
        LimitStore.Hold hold = result.hold();
        Refusal worst = worstRefusal(result.readings(), demand.reservation(), hold != null);
        return hold == null
                ? new LimitResult(null, worst == null ? UNDECIDED : worst, null, result.readings(), false)
                : new LimitResult(new Permit(hold, demand, result.readings()), null, worst, result.readings(), false);
    }

    LimitResult asOverLimit() {
        return new LimitResult(permit, refusal, shadowRefusal, readings, permit != null);
    }

    /** The enforced limits that the call did not fit. */
    List<Reading> objections() {
        return permit != null
                ? List.of()
                : readings.stream()
                        .filter(it -> !it.fits() && !it.limit().shadow())
                        .toList();
    }

    /** The one with the longest wait, so that a retry at the advertised time can pass them all. */
    public static @Nullable Refusal worstRefusal(List<Reading> readings, Tokens reservation, boolean shadow) {
        Refusal worst = null;
        for (Reading reading : readings) {
            if (!reading.fits() && reading.limit().shadow() == shadow) {
                Refusal refusal = Refusals.of(reading, reservation);
                if (worst == null || refusal.retryAfterMillis() > worst.retryAfterMillis()) {
                    worst = refusal;
                }
            }
        }
        return worst;
    }

    /** Whether the call was refused only for running calls' bounds, which their ends will most likely give back. */
    boolean worthWaiting(Demand demand) {
        Tokens reservation = demand.reservation();
        return refusal != null
                && !refusal.equals(UNDECIDED)
                && readings.stream().allMatch(it -> it.fits() || it.limit().shadow() || it.heldByBounds(reservation));
    }

    /** The session's current window; 0 if the call has no session limits. */
    public long sessionWindowMillis() {
        return Math.round(
                readings.stream().mapToDouble(Reading::windowMillis).max().orElse(0));
    }

    /** The enforced rate or quota, of requests or of tokens, that has least left. */
    public @Nullable Reading tightest(boolean ofRequests) {
        Reading tightest = null;
        for (Reading reading : readings) {
            Limit limit = reading.limit();
            if (!limit.shadow()
                    && limit.kind().inHeaders
                    && limit.unit() != Unit.SPEND
                    && (limit.unit() == Unit.REQUESTS) == ofRequests
                    && (tightest == null || reading.remaining() < tightest.remaining())) {
                tightest = reading;
            }
        }
        return tightest;
    }
}
