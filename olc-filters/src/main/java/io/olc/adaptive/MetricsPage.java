package io.olc.adaptive;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** A page in Prometheus's text format. Most of it is histograms, so only the lines that are asked for are parsed. */
public final class MetricsPage {
    private static final Pattern LABEL = Pattern.compile("[\\s,]*+(\\w++)\\s*+=\\s*+\"((?:[^\"\\\\]++|\\\\.)*+)\"");
    private static final Pattern VALUE =
            Pattern.compile("(?:[\\s,]*+})?+\\s*+([-+]?(?:\\d++(?:\\.\\d*+)?+|\\.\\d++)(?:[eE][-+]?\\d++)?+)(?:\\s|$)");

    /**
     * One series.
     *
     * @param labels with their values as written, escapes and all
     * @param value NaN unless it is a finite number, zero or above
     */
    public record Sample(Map<String, String> labels, double value) {
        /** Empty if it is absent, as in Prometheus. */
        public String label(String name) {
            return labels.getOrDefault(name, "");
        }
    }

    private final String text;

    public MetricsPage(String text) {
        this.text = text;
    }

    /** The series with exactly this name. */
    public List<Sample> samples(String name) {
        List<Sample> samples = new ArrayList<>();
        for (int at = text.indexOf(name); at >= 0; ) {
            int newline = text.indexOf('\n', at);
            int end = newline < 0 ? text.length() : newline;
            int after = at + name.length();
            if ((at == 0 || text.charAt(at - 1) == '\n') && after < end && "{ \t".indexOf(text.charAt(after)) >= 0) {
                samples.add(sample(StringUtils.stripStart(text.substring(after, end), " \t{")));
            }
            at = text.indexOf(name, end);
        }
        return samples;
    }

    /** NaN if there is no such series, or one of them is NaN. */
    public double sum(String name) {
        return samples(name).stream()
                .mapToDouble(Sample::value)
                .reduce(Double::sum)
                .orElse(Double.NaN);
    }

    /** NaN if there is no such series, or one of them is NaN. */
    public double max(String name) {
        return samples(name).stream().mapToDouble(Sample::value).max().orElse(Double.NaN);
    }

    private static Sample sample(String rest) {
        Map<String, String> labels = new HashMap<>();
        Matcher matcher = LABEL.matcher(rest);
        while (matcher.lookingAt()) {
            labels.put(matcher.group(1), matcher.group(2));
            matcher.region(matcher.end(), rest.length());
        }
        double value = matcher.usePattern(VALUE).lookingAt() ? Double.parseDouble(matcher.group(1)) : Double.NaN;
        return new Sample(labels, value >= 0 && Double.isFinite(value) ? value : Double.NaN);
    }
}
