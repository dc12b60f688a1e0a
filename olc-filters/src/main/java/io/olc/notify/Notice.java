package io.olc.notify;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.olc.limit.Counter;
import io.olc.limit.CounterStatus;
import io.olc.limit.Limit;
import io.olc.limit.QuotaCalendar;
import io.olc.limit.Reading;
import io.olc.model.Digests;
import io.olc.model.Tags;
import io.olc.model.settings.GatewayConfig;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * What the hook is told of one quota.
 *
 * @param id the same each time that it is sent, for a receiver that drops repeats
 * @param resetsAt null if it never does
 */
record Notice(
        String text,
        String id,
        String event,
        Map<String, String> per,
        CounterStatus counter,
        @JsonProperty("resets_at") @Nullable String resetsAt) {
    enum Event {
        WARNING,
        SPENT;

        String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private static final int MAX_VALUE_CHARS = 100;

    static String id(Event event, Counter quota, QuotaCalendar.Period period) {
        return Digests.sha256Hex(String.join(
                        "\n",
                        event.word(),
                        quota.limit().owner().rule(),
                        quota.limit().name(),
                        quota.tenant(),
                        quota.values(),
                        period.label()))
                .substring(0, 24);
    }

    static Notice of(
            Event event,
            Account account,
            Counter quota,
            Reading reading,
            QuotaCalendar.Period period,
            GatewayConfig config) {
        Limit limit = reading.limit();
        Map<String, String> per = Tags.shown(account.per(), config.recordTags());
        String resetsAt = period.endMillis() == Long.MAX_VALUE
                ? null
                : Instant.ofEpochMilli(period.endMillis()).toString();
        String whose = per.entrySet().stream()
                .map(tag -> tag.getKey() + " " + quoted(tag.getValue()))
                .collect(Collectors.joining(", "));
        String text = "The quota of rule %s%s %s: %s of %s used.%s"
                .formatted(
                        quoted(account.rule()),
                        whose.isEmpty() ? "" : " for " + whose,
                        event == Event.SPENT
                                ? "is spent"
                                : "has reached " + (int) (100 * reading.spentRatio() + Reading.EPSILON) + "%",
                        limit.unit().text(reading.spent()),
                        limit.quantity(reading.capacity()),
                        resetsAt == null ? "" : " It resets at " + resetsAt + ".");
        return new Notice(text, id(event, quota, period), event.word(), per, CounterStatus.of(reading), resetsAt);
    }

    /** As code, in which chat tools find no markup, link or mention. */
    private static String quoted(String name) {
        return '`' + StringUtils.abbreviate(name, MAX_VALUE_CHARS).replaceAll("[`<>&\\p{C}\\p{Zl}\\p{Zp}]", "?") + '`';
    }
}
