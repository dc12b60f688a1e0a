package io.olc.app.status.tenant;

import io.olc.limit.CounterStatus;
import io.olc.limit.Limit;
import io.olc.limit.Reading;
import io.olc.model.Durations;
import io.olc.model.Unit;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One counter as the page shows it.
 *
 * @param currency empty unless it counts spend
 * @param notes which calls it counts, and where
 * @param figures null if it stands for counters that cannot be listed
 */
public record LimitMeter(
        String rule,
        String limit,
        String currency,
        List<String> notes,
        @Nullable Figures figures) {
    private static final double USUAL_WARNING = 0.8;

    /** A quota refuses ordinary calls before its last unit is gone. */
    private static final double ALMOST_ALL = 0.99;

    public enum State {
        ROOM,
        LOW,
        NEARLY_SPENT,
        SPENT,
        FULL
    }

    /**
     * @param capacity with what was granted
     * @param used of a quota, without what running calls have {@code reserved} and may give back
     * @param reset in words; empty if there is nothing to wait for
     */
    public record Figures(
            BigDecimal capacity,
            BigDecimal granted,
            BigDecimal used,
            BigDecimal reserved,
            BigDecimal left,
            State state,
            String reset) {}

    static Figures figures(Reading reading) {
        CounterStatus status = CounterStatus.of(reading);
        Unit unit = reading.limit().unit();
        return new Figures(
                status.capacity(),
                status.granted(),
                unit.shown(reading.spent()),
                unit.shown(reading.reserved()),
                status.remaining(),
                state(reading),
                reset(reading.limit(), status.resetMs()));
    }

    private static State state(Reading reading) {
        Limit limit = reading.limit();
        boolean quota = limit.kind() == Limit.Kind.QUOTA;
        if (quota && reading.spentRatio() >= ALMOST_ALL) {
            return reading.spent() >= reading.capacity() ? State.SPENT : State.NEARLY_SPENT;
        }
        if (reading.remaining() == 0) {
            return State.FULL;
        }
        return reading.spentRatio() >= (limit.warnAt() > 0 ? limit.warnAt() : USUAL_WARNING) ? State.LOW : State.ROOM;
    }

    private static String reset(Limit limit, @Nullable Long millis) {
        if (limit.kind() == Limit.Kind.QUOTA) {
            return millis == null ? "never resets" : "resets in " + Durations.spoken(millis);
        }
        return millis == null || millis == 0 ? "" : "all back in " + Durations.spoken(millis);
    }
}
