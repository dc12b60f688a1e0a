package io.olc.limit;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.annotation.JsonNaming;

/**
 * A counter's reading, as people and their scripts are shown it.
 *
 * @param capacity with what was granted
 * @param resetMs until a quota resets or a rate is full again; else null
 */
@JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
public record CounterStatus(
        String rule,
        String limit,
        String unit,
        long capacity,
        long granted,
        long used,
        long remaining,
        @Nullable Long resetMs) {

    public static CounterStatus of(Reading reading) {
        Limit limit = reading.limit();
        long reset = reading.millisUntilLeft(reading.capacity());
        boolean resets =
                (limit.kind() == Limit.Kind.RATE || limit.kind() == Limit.Kind.QUOTA) && reset != Long.MAX_VALUE;
        return new CounterStatus(
                limit.owner().rule(),
                limit.describe(),
                limit.unit().word(),
                reading.capacity(),
                reading.granted(),
                reading.usedWhole(),
                reading.remaining(),
                resets ? reset : null);
    }
}
