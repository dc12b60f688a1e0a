package io.olc.config.yaml;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.Locale;

/** Reads when a key stops working. */
public final class Expiry {
    private static final String DATE = "a date, such as 2030-06-30 or 2030-06-30T17:00+02:00";
    private static final DateTimeFormatter FORMAT = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .appendValue(ChronoField.YEAR, 4)
            .appendPattern("-MM-dd['T'")
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .appendPattern("[ ][XXX]]")
            .parseDefaulting(ChronoField.HOUR_OF_DAY, 0)
            .parseDefaulting(ChronoField.OFFSET_SECONDS, 0)
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    private Expiry() {}

    /** A day alone stands for its start, and a time without an offset is in UTC. */
    public static Instant date(Value value) {
        try {
            return OffsetDateTime.parse(value.text().replaceFirst(" ", "T"), FORMAT)
                    .toInstant();
        } catch (DateTimeException e) {
            throw value.isNot(DATE);
        }
    }

    /**
     * A date still to come or a duration from now, given outside the file.
     *
     * @throws ConfigException if it is neither
     */
    public static Instant after(Instant now, String name, String text) {
        return CountText.read(name, text, value -> {
            Instant end =
                    value.text().matches("\\d+[-/.]\\d+[-/.].*") ? date(value) : now.plus(Quantities.duration(value));
            if (!end.isAfter(now)) {
                throw value.fail(value.shown() + " has passed");
            }
            return end;
        });
    }

    /** @throws ConfigException if it is not a duration, which may be 0s */
    public static Duration duration(String name, String text) {
        return CountText.read(name, text, value -> Quantities.duration(value, 0));
    }
}
