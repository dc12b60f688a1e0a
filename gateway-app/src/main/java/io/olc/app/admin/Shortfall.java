package io.olc.app.admin;

import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.StringJoiner;

/** The days of a report that may lack calls, and what to do about it. */
public record Shortfall(List<String> days, String message) {
    /** @param days in order, and at least one */
    static Shortfall of(List<LocalDate> days, ZoneId zone) {
        String message = ("These totals may be short: Redis has lost writes of %s that no replica has put back."
                        + " For those days, add up every replica's usage log instead:"
                        + " olc usage --by day --from %s --to %s --time-zone %s --from-log FILE...")
                .formatted(ranges(days), days.get(0), days.get(days.size() - 1), zone.getId());
        return new Shortfall(days.stream().map(LocalDate::toString).toList(), message);
    }

    private static String ranges(List<LocalDate> days) {
        StringJoiner ranges = new StringJoiner(", ");
        int first = 0;
        for (int i = 0; i < days.size(); i++) {
            if (i + 1 == days.size() || !days.get(i + 1).equals(days.get(i).plusDays(1))) {
                ranges.add(first == i ? days.get(i).toString() : days.get(first) + " to " + days.get(i));
                first = i + 1;
            }
        }
        return ranges.toString();
    }
}
