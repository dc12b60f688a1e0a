package io.olc.model.settings;

import io.olc.model.Unit;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One limit of a rule. Amounts lie between 1 and {@link #MAX_AMOUNT}. No two limits of a rule have the same kind, unit
 * and period, since those name their counters.
 */
public sealed interface LimitConfig {
    /** Leaves room for debt within the integers that a double holds exactly. */
    long MAX_AMOUNT = 1_000_000_000_000_000L;

    long amount();

    /** Other amounts for some values of the rule's {@code per} tags; the values of several tags are joined by "/". */
    Map<String, Long> overrides();

    default @Nullable AdaptiveConfig adaptive() {
        return null;
    }

    /** Empty unless it counts spend. */
    default String currency() {
        return "";
    }

    /** The share of a quota at which to warn; 0 for no warning. */
    default double warnAt() {
        return 0;
    }

    Unit unit();

    /** A token bucket. An override scales the burst in proportion. */
    record Rate(
            Unit unit,
            long amount,
            Duration every,
            long burst,
            Map<String, Long> overrides,
            @Nullable AdaptiveConfig adaptive,
            String currency)
            implements LimitConfig {}

    record Concurrency(
            long amount,
            Map<String, Long> overrides,
            @Nullable AdaptiveConfig adaptive) implements LimitConfig {
        @Override
        public Unit unit() {
            return Unit.REQUESTS;
        }
    }

    record Quota(Unit unit, long amount, Reset reset, Map<String, Long> overrides, double warnAt, String currency)
            implements LimitConfig {}
}
