package io.olc.app.rig;

import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One reading of {@code /metrics}, by each series' name and labels as printed. */
public record Metrics(Map<String, Double> series) {
    public static Metrics parse(String page) {
        return new Metrics(page.lines()
                .filter(line -> line.startsWith("olc_"))
                .collect(Collectors.toMap(
                        line -> line.substring(0, line.lastIndexOf(' ')),
                        line -> Double.valueOf(
                                line.substring(line.lastIndexOf(' ') + 1).replace("+Inf", "Infinity")))));
    }

    /** Over the series that have every one of these labels, each given as {@code name=value}. */
    public long sum(String name, String... labels) {
        return series.entrySet().stream()
                .filter(one -> one.getKey().equals(name) || one.getKey().startsWith(name + "{"))
                .filter(one ->
                        Stream.of(labels).allMatch(label -> one.getKey().contains(label.replace("=", "=\"") + '"')))
                .mapToLong(one -> one.getValue().longValue())
                .sum();
    }
}
