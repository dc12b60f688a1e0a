package io.olc.bench.overload;

import java.util.Locale;

/** A figure beside its target. */
record Finding(String measure, String figure, String target, boolean met) {
    static Finding atLeast(String measure, double figure, double target, String unit) {
        return new Finding(measure, format(figure, unit), "≥ " + format(target, unit), figure >= target);
    }

    static Finding atMost(String measure, double figure, double target, String unit) {
        return new Finding(measure, format(figure, unit), "≤ " + format(target, unit), figure <= target);
    }

    static Finding none(String measure, long count) {
        return new Finding(measure, Long.toString(count), "0", count == 0);
    }

    /** One rate as a multiple of another. */
    static Finding ratio(String measure, double ours, double theirs, double target) {
        return atLeast(
                String.format(Locale.ROOT, "%s: %,.0f ÷ %,.0f", measure, ours, theirs), ours / theirs, target, "×");
    }

    private static String format(double figure, String unit) {
        return String.format(Locale.ROOT, unit.equals("×") && figure < 10 ? "%.3f%s" : "%.1f%s", figure, unit);
    }
}
