package io.olc.bench.rig;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;

/** One scrape of a Prometheus page. */
public record ScrapedMetrics(String page) {
    public static ScrapedMetrics scrape(URI server) throws IOException, InterruptedException {
        return new ScrapedMetrics(
                Http.send(HttpRequest.newBuilder(server.resolve("/metrics"))).body());
    }

    /** A gauge that has no labels. */
    public double gauge(String name) {
        return page.lines()
                .filter(line -> line.startsWith(name + " "))
                .mapToDouble(ScrapedMetrics::value)
                .findFirst()
                .orElseThrow(() -> new BenchFailure("The metrics have no " + name + "."));
    }

    private static double value(String line) {
        return Double.parseDouble(line.substring(line.lastIndexOf(' ')));
    }

    /** The sum of a counter's series whose labels contain this text. */
    public long sum(String name, String labels) {
        return page.lines()
                .filter(line -> line.startsWith(name + "{") && line.contains(labels))
                .mapToLong(line -> Math.round(value(line)))
                .sum();
    }
}
