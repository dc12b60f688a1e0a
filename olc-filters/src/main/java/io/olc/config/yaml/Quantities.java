package io.olc.config.yaml;

import io.olc.model.Money;
import io.olc.model.settings.LimitConfig;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Currency;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.math.NumberUtils;

/** Counts, sizes and durations as people type them. */
public final class Quantities {
    private static final String NUMBER = "(\\d[\\d_]{0,30}(?:\\.\\d{1,15})?(?:e\\+?\\d{1,2})?) ?";
    private static final Pattern AMOUNT = Pattern.compile(NUMBER + "([a-z]*)");
    private static final Pattern DURATION_PART = Pattern.compile(NUMBER + "([a-z]+) ?");
    private static final Pattern MINUTES_OR_MONTHS = Pattern.compile("[\\d ]M$");
    private static final String COUNT = "a count, such as 100000, 100_000, 100k or 1.5M";
    private static final String MONEY = "an amount in the currency of prices, such as 500, 0.25 or 2k";
    private static final String SIZE = "a size, such as 512KiB or 32MiB";
    private static final String DURATION = "a duration with a unit (ms, s, m, h, d), such as 30s or 1h30m";
    private static final long MAX_BODY_BYTES = 1L << 30;
    private static final Duration MAX_DURATION = Duration.ofDays(366);

    private Quantities() {}

    public static long count(Value value) {
        return count(value, 1);
    }

    public static long count(Value value, long min) {
        return whole(
                value, number(value, COUNT), min, LimitConfig.MAX_AMOUNT, "a whole number from " + min + " to 10^15");
    }

    static BigDecimal number(Value value, String expected) {
        return scaled(amount(value, expected), value, expected);
    }

    private static BigDecimal scaled(Matcher amount, Value value, String expected) {
        return times(
                amount,
                switch (amount.group(2)) {
                    case "" -> 1;
                    case "k" -> 1_000;
                    case "m" -> 1_000_000;
                    case "b", "g" -> 1_000_000_000;
                    default -> throw value.isNot(expected);
                });
    }

    /** In billionths of the currency, whose code or sign it may carry. */
    public static long budget(Value value, Currency currency) {
        return billionths(value, amount(value, withoutCurrency(value, currency), MONEY), 1);
    }

    /** As a {@link #budget}, but it may be 0, and 1.250 is no thousand here. */
    public static long price(Value value, Currency currency) {
        Matcher amount = AMOUNT.matcher(withoutCurrency(value, currency));
        if (!amount.matches()) {
            throw value.isNot(MONEY);
        }
        return billionths(value, amount, 0);
    }

    private static String withoutCurrency(Value value, Currency currency) {
        String text = Scalars.lowerCase(value);
        for (String mark : List.of(currency.getCurrencyCode(), currency.getSymbol(Locale.US))) {
            text = text.replace(mark.toLowerCase(Locale.ROOT), "");
        }
        return text.strip().replaceFirst("^\\.", "0.");
    }

    private static long billionths(Value value, Matcher amount, long min) {
        String range = "an amount " + (min > 0 ? "above 0 and up" : "from 0") + " to 1000000, with at most 9 decimals";
        return whole(
                value,
                scaled(amount, value, MONEY).scaleByPowerOfTen(Money.DECIMALS),
                min,
                LimitConfig.MAX_AMOUNT,
                range);
    }

    /** Above 0 and below 1, from 80% or 0.8. */
    public static double share(Value value) {
        String text = value.text();
        boolean percent = text.endsWith("%");
        double share = NumberUtils.toDouble(text.substring(0, text.length() - (percent ? 1 : 0)), Double.NaN)
                / (percent ? 100 : 1);
        if (!(share > 0 && share < 1)) {
            throw value.isNot("a share above 0% and below 100%, such as 80%");
        }
        return share;
    }

    public static double decimal(Value value, double min, double max) {
        double number = NumberUtils.toDouble(value.text(), Double.NaN);
        if (!(number >= min && number <= max) || !NumberUtils.isParsable(value.text())) {
            throw value.isNot("a number from " + plain(min) + " to " + plain(max));
        }
        return number;
    }

    private static String plain(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }

    public static long bodySize(Value value) {
        return size(value, MAX_BODY_BYTES, "1GiB");
    }

    public static long size(Value value, long maxBytes, String maxAsWritten) {
        Matcher amount = amount(value, SIZE);
        long factor = switch (amount.group(2)) {
            case "", "b" -> 1;
            case "k", "kb" -> 1_000;
            case "m", "mb" -> 1_000_000;
            case "g", "gb" -> 1_000_000_000;
            case "ki", "kib" -> 1 << 10;
            case "mi", "mib" -> 1 << 20;
            case "gi", "gib" -> 1 << 30;
            default -> throw value.isNot(SIZE);
        };
        var bytes = new BigDecimal(times(amount, factor).toBigInteger());
        return whole(value, bytes, 1, maxBytes, "a size from 1B to " + maxAsWritten);
    }

    public static Duration duration(Value value) {
        return duration(value, 1);
    }

    public static Duration duration(Value value, long minMillis) {
        if (MINUTES_OR_MONTHS.matcher(value.text()).find()) {
            throw value.fail(value.shown() + " could be minutes or months; write m for minutes, or d for days");
        }
        String text = value.text().toLowerCase(Locale.ROOT);
        // A unit alone, as in "every: minute", is one of it.
        Matcher part = DURATION_PART.matcher(text.matches("second|minute|hour|day|week") ? "1" + text : text);
        BigDecimal millis = BigDecimal.ZERO;
        do {
            if (!part.lookingAt()) {
                throw value.isNot(DURATION);
            }
            millis = millis.add(times(part, unitMillis(part.group(2), value)));
            part.region(part.end(), part.regionEnd());
        } while (part.regionStart() < part.regionEnd());
        String range = "a whole number of milliseconds from " + minMillis + "ms to 366d";
        return Duration.ofMillis(whole(value, millis, minMillis, MAX_DURATION.toMillis(), range));
    }

    private static long unitMillis(String unit, Value value) {
        return switch (unit) {
            case "ms" -> 1;
            case "s", "sec", "second", "seconds" -> 1_000;
            case "m", "min", "minute", "minutes" -> 60_000;
            case "h", "hr", "hour", "hours" -> 3_600_000;
            case "d", "day", "days" -> 86_400_000;
            case "w", "week", "weeks" -> 604_800_000;
            default -> throw value.isNot(DURATION);
        };
    }

    private static Matcher amount(Value value, String expected) {
        return amount(value, Scalars.lowerCase(value), expected);
    }

    private static Matcher amount(Value value, String text, String expected) {
        Matcher amount = AMOUNT.matcher(text);
        // In much of the world 1.000 is a thousand.
        if (!amount.matches() || text.matches("[1-9]\\d*\\.\\d{3}")) {
            throw value.isNot(expected);
        }
        return amount;
    }

    private static BigDecimal times(Matcher number, long factor) {
        return new BigDecimal(number.group(1).replace("_", "")).multiply(BigDecimal.valueOf(factor));
    }

    private static long whole(Value value, BigDecimal number, long min, long max, String expected) {
        if (number.stripTrailingZeros().scale() > 0
                || number.compareTo(BigDecimal.valueOf(min)) < 0
                || number.compareTo(BigDecimal.valueOf(max)) > 0) {
            throw value.isNot(expected);
        }
        return number.longValueExact();
    }
}
