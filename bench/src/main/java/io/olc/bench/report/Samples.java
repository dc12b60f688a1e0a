package io.olc.bench.report;

import java.util.List;
import java.util.Locale;

/** One figure, measured several times. */
public record Samples(List<Double> values) {
    public Samples {
        values = values.stream().sorted().toList();
    }

    public double median() {
        return (values.get((values.size() - 1) / 2) + values.get(values.size() / 2)) / 2;
    }

    /** As {@link #summary}, in whole numbers. */
    public String wholeSummary() {
        return summary("%,.0f");
    }

    /** The median, then the least and the most. */
    public String summary() {
        return summary("%.1f");
    }

    private String summary(String figure) {
        return String.format(
                Locale.ROOT,
                "%1$s (%1$s–%1$s)".formatted(figure),
                median(),
                values.get(0),
                values.get(values.size() - 1));
    }
}
