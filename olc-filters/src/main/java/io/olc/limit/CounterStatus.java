package io.olc.limit;

import io.olc.model.Unit;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.annotation.JsonNaming;

/**
 * A counter's reading, as people and their scripts are shown it. Spend is in the currency.
 *
 * @param capacity with what was granted
 * @param resetMs until a quota resets or a rate is full again; else null
 */
@JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
public record CounterStatus(
        String rule,
        String limit,
        String unit,
        BigDecimal capacity,
        BigDecimal granted,
        BigDecimal used,
        BigDecimal remaining,
        @Nullable Long resetMs) {

    public static CounterStatus of(Reading reading) {
        Limit limit = reading.limit();
        Unit unit = limit.unit();
        long reset = reading.millisUntilLeft(reading.capacity());
        boolean resets =
                (limit.kind() == Limit.Kind.RATE || limit.kind() == Limit.Kind.QUOTA) && reset != Long.MAX_VALUE;
        return new CounterStatus(
                limit.owner().rule(),
                limit.describe(),
                unit.word(),
                unit.shown(reading.capacity()),
                unit.shown(reading.granted()),
                unit.shown(reading.usedWhole()),
                unit.shown(reading.remaining()),
                resets ? reset : null);
    }
}
