package io.olc.usage;

import java.time.LocalDate;
import java.util.Arrays;
import java.util.Comparator;

/**
 * What one tenant used of one model, in the calls that started on one day.
 *
 * @param model empty for calls that named none; "other" for names that got no row of their own
 * @param servedModel the model behind an alias; else, or if that is not known, the same as {@code model}
 */
public record Total(LocalDate day, String tenant, String model, String servedModel, Amounts amounts) {
    static final Comparator<Total> ORDER = Comparator.comparing(Total::day)
            .thenComparing(Total::tenant)
            .thenComparing(Total::model)
            .thenComparing(Total::servedModel);

    static Total of(LocalDate day, String tenant, String model, String servedModel, long[] counts) {
        return new Total(day, tenant, model, servedModel, Amounts.of(counts));
    }

    boolean servedByAnother() {
        return !servedModel.equals(model);
    }

    boolean isZero() {
        return Arrays.stream(amounts.counts()).allMatch(count -> count == 0);
    }
}
