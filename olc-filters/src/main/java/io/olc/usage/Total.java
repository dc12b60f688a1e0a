package io.olc.usage;

import java.time.LocalDate;
import java.util.Comparator;

/**
 * What one tenant used of one model, in the calls that started on one day.
 *
 * @param model empty for calls that named none; "other" for names that got no row of their own
 */
public record Total(LocalDate day, String tenant, String model, Amounts amounts) {
    static final Comparator<Total> ORDER =
            Comparator.comparing(Total::day).thenComparing(Total::tenant).thenComparing(Total::model);

    static Total of(LocalDate day, String tenant, String model, long[] counts) {
        return new Total(day, tenant, model, Amounts.of(counts));
    }
}
