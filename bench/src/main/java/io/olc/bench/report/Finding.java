package io.olc.bench.report;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A figure beside its target. */
public record Finding(String measure, String figure, String target, boolean met) {
    public static Finding atLeast(String measure, double figure, double target, String unit) {
        return new Finding(measure, format(figure, unit), "≥ " + format(target, unit), figure >= target);
    }

    public static Finding atMost(String measure, double figure, double target, String unit) {
        return new Finding(measure, format(figure, unit), "≤ " + format(target, unit), figure <= target);
    }

    public static Finding none(String measure, long count) {
        return new Finding(measure, Long.toString(count), "0", count == 0);
    }

    /** One rate as a multiple of another. */
    public static Finding ratio(String measure, double ours, double theirs, double target) {
        return atLeast(
                String.format(Locale.ROOT, "%s: %,.0f ÷ %,.0f", measure, ours, theirs), ours / theirs, target, "×");
    }

    /** A table of each scenario's findings, and how many targets were met. */
    public static String report(Map<String, List<Finding>> findings) {
        var table = new Table("scenario", "measure", "figure", "target", "result");
        findings.forEach((name, ofScenario) -> ofScenario.forEach(each ->
                table.row(name, each.measure(), each.figure(), each.target(), each.met() ? "met" : "**missed**")));
        List<Finding> all = findings.values().stream().flatMap(List::stream).toList();
        return "%s%n%d of %d targets met.%n"
                .formatted(table, all.stream().filter(Finding::met).count(), all.size());
    }

    private static String format(double figure, String unit) {
        return String.format(Locale.ROOT, unit.equals("×") && figure < 10 ? "%.3f%s" : "%.1f%s", figure, unit);
    }
}
