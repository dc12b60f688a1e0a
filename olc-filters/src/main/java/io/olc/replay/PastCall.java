package io.olc.replay;

import io.olc.llm.Api;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.Tags;
import io.olc.usage.Outcome;
import io.olc.usage.UsageRecord;
import org.jspecify.annotations.Nullable;

/**
 * A call as its record tells it.
 *
 * @param position among all the records read, which within one log is the order in which the calls ended
 */
record PastCall(UsageRecord record, long position, long endMillis) {

    static long decidedAtMillis(UsageRecord record) {
        return record.startMillis()
                + (record.decision() == null ? 0 : record.decision().decidedMs());
    }

    /** From passing the limits to the end. */
    long runMillis() {
        return Math.max(0, endMillis - passedAtMillis());
    }

    /** From passing the limits to the first output. */
    long silentMillis() {
        long firstOutputAt = record.startMillis() + record.firstTokenNanos() / 1_000_000;
        return Math.min(runMillis(), Math.max(0, firstOutputAt - passedAtMillis()));
    }

    private long passedAtMillis() {
        return decidedAtMillis(record)
                + (record.decision() == null ? 0 : record.decision().limitWaitMs());
    }

    /** Null unless it was read as an inference call. */
    @Nullable
    Api api() {
        return record.model() == null ? null : Api.endingAtPool(record.path());
    }

    boolean wasStream() {
        return record.decision() == null ? "true".equals(record.tags().get(Tags.STREAM)) : record.decision().stream();
    }

    /** False if it ended for a reason that no rule has a say in, such as a wrong key or a broken body. */
    boolean reachedRules() {
        boolean unread =
                record.model() == null && record.outcome() != Outcome.COMPLETED && Api.endingOf(record.path()) != null;
        return record.tenant() != null
                && !unread
                && (record.outcome() != Outcome.REFUSED || wasShed() || stop() != null);
    }

    /** Whether the file turned it away, so that nothing is known of what it would have used. */
    boolean wasTurnedAway() {
        return record.outcome() == Outcome.REFUSED && !wasShed();
    }

    /** Whether it passed the limits and never got to a backend, so that they gave everything back. */
    boolean wasRefunded() {
        return wasShed()
                || (record.outcome() == Outcome.CANCELLED && record.pool() != null && record.endpoint() == null);
    }

    private boolean wasShed() {
        return record.outcome() == Outcome.REFUSED && record.refusal() != null && isPools(record.refusal());
    }

    /** What the file did to it; null if nothing. */
    @Nullable
    Stop stop() {
        Refusal refusal = record.refusal() != null ? record.refusal() : record.shadowRefusal();
        if (refusal == null || !isFiles(refusal)) {
            return null;
        }
        return Stop.of(
                refusal,
                record.refusal() == null
                        ? Stop.Effect.SHADOW
                        : record.outcome() == Outcome.REFUSED ? Stop.Effect.REFUSED : Stop.Effect.CUT);
    }

    private static boolean isPools(Refusal refusal) {
        return refusal.rule() != null && refusal.rule().startsWith("pool:");
    }

    private static boolean isFiles(Refusal refusal) {
        return refusal.rule() == null
                ? refusal.code() == ErrorCode.ACCESS_DENIED
                : !isPools(refusal) && !refusal.rule().startsWith("gateway:");
    }
}
