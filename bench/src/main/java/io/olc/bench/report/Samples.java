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

    /** The median, then the least and the most. */
    public String summary() {
        return String.format(Locale.ROOT, "%.1f (%.1f–%.1f)", median(), values.get(0), values.get(values.size() - 1));
    }
}
