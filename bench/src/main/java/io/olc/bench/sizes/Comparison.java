package io.olc.bench.sizes;

import io.olc.bench.overhead.Proxy;
import io.olc.bench.report.Samples;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One figure, for each large call through each proxy. */
final class Comparison {
    private final Map<Bulk, Map<Proxy, List<Double>>> figures = new LinkedHashMap<>();

    void add(Bulk bulk, Proxy proxy, double figure) {
        figures.computeIfAbsent(bulk, unused -> new HashMap<>())
                .computeIfAbsent(proxy, unused -> new ArrayList<>())
                .add(figure);
    }

    Samples of(Bulk bulk, Proxy proxy) {
        return new Samples(figures.getOrDefault(bulk, Map.of()).getOrDefault(proxy, List.of()));
    }
}
