package io.olc.limit;

import io.olc.model.settings.Reset;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAdjusters;
import java.time.zone.ZoneOffsetTransition;
import java.util.Locale;

/** Tells which period of a quota a moment lies in. */
public final class QuotaCalendar {
    /** The label is a local date, so that a change of time zone keeps the period's usage. */
    public record Period(String label, long startMillis, long endMillis) {
        public static final Period FOREVER = new Period("", Long.MIN_VALUE, Long.MAX_VALUE);
    }

    private final Reset reset;
    private final ZoneId zone;
    private volatile Period latest = new Period("", 0, 0);

    public QuotaCalendar(Reset reset, ZoneId zone) {
        this.reset = reset;
        this.zone = zone;
    }

    public Period at(long epochMillis) {
        Period period = latest;
        if (epochMillis < period.startMillis() || epochMillis >= period.endMillis()) {
            period = compute(Instant.ofEpochMilli(epochMillis).atZone(zone));
            latest = period;
        }
        return period;
    }

    /** The latest that the period of this label ends in any time zone. */
    public static long latestEndMillis(Reset reset, String label) {
        return switch (reset) {
            case NEVER -> Long.MAX_VALUE;
            case HOUR -> Instant.parse(label).plus(1, ChronoUnit.HOURS).toEpochMilli();
            case DAY, WEEK, MONTH ->
                new QuotaCalendar(reset, ZoneOffset.MIN)
                        .compute(LocalDate.parse(label).atStartOfDay(ZoneOffset.MIN))
                        .endMillis();
        };
    }

    boolean resets() {
        return reset != Reset.NEVER;
    }

    public String word() {
        return reset.name().toLowerCase(Locale.ROOT);
    }

    private Period compute(ZonedDateTime now) {
        LocalDate today = now.toLocalDate();
        return switch (reset) {
            case HOUR -> hour(now);
            case DAY -> from(today, ChronoUnit.DAYS);
            case WEEK -> from(today.with(TemporalAdjusters.previousOrSame(DayOfWeek.MONDAY)), ChronoUnit.WEEKS);
            case MONTH -> from(today.withDayOfMonth(1), ChronoUnit.MONTHS);
            case NEVER -> Period.FOREVER;
        };
    }

    // Labelled in UTC, because a local hour repeats when the clocks go back.
    private Period hour(ZonedDateTime now) {
        Instant start = now.toOffsetDateTime().truncatedTo(ChronoUnit.HOURS).toInstant();
        Instant end = start.plus(1, ChronoUnit.HOURS);
        // Where the clocks move by half an hour, that cuts an hour short.
        ZoneOffsetTransition change = zone.getRules().nextTransition(start);
        if (change != null && change.getInstant().isBefore(end)) {
            if (change.getInstant().isAfter(now.toInstant())) {
                end = change.getInstant();
            } else {
                start = change.getInstant();
            }
        }
        return new Period(start.toString(), start.toEpochMilli(), end.toEpochMilli());
    }

    private Period from(LocalDate first, ChronoUnit length) {
        return new Period(first.toString(), startOf(first), startOf(first.plus(1, length)));
    }

    private long startOf(LocalDate day) {
        return day.atStartOfDay(zone).toInstant().toEpochMilli();
    }
}
