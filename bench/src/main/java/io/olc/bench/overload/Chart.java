package io.olc.bench.overload;

import io.olc.bench.simulation.CallMix;
import io.olc.bench.simulation.FixedCap;
import io.olc.bench.simulation.Flow;
import io.olc.bench.simulation.Front;
import io.olc.bench.simulation.Replica;
import io.olc.bench.simulation.Setup;
import io.olc.bench.simulation.Simulation;
import java.util.List;
import java.util.stream.Collectors;

/** Goodput against offered load, as an SVG with a panel for each workload. */
final class Chart {
    private record Series(String name, String stroke, Front front) {}

    private static final List<Series> SERIES = List.of(
            new Series("cap 8", "stroke='#999999' stroke-width='1.5'", new FixedCap(8, 500)),
            new Series("cap 32", "stroke='#009e73' stroke-width='1.5'", new FixedCap(32, 500)),
            new Series("cap 128", "stroke='#e69f00' stroke-width='1.5'", new FixedCap(128, 500)),
            // Dashed and on top, since a cap that is too high runs along the same line.
            new Series("no gateway", "stroke='#222' stroke-width='1.5' stroke-dasharray='4 4'", Front.DIRECT),
            new Series("adaptive", "stroke='#0072b2' stroke-width='3'", Replica.ADAPTIVE));
    private static final List<Double> LOADS = List.of(0.25, 0.5, 0.75, 0.9, 1.0, 1.1, 1.25, 1.5, 2.0, 3.0, 4.0, 5.0);
    private static final int MOST_LOAD = 5;
    private static final int MOST_GOODPUT = 16_000;
    private static final int WIDTH = 320;
    private static final int HEIGHT = 200;

    private final StringBuilder svg = new StringBuilder();
    private final int seeds;

    private Chart(int seeds) {
        this.seeds = seeds;
    }

    static String draw(Scenarios scenarios, int seeds) {
        var chart = new Chart(seeds);
        chart.add(
                "<svg xmlns='http://www.w3.org/2000/svg' width='780' height='320' viewBox='0 0 780 320' font-family='sans-serif' font-size='12' fill='#333'>");
        chart.add("<title>Goodput against offered load, simulated</title>");
        chart.add("<rect width='780' height='320' fill='#fff'/>");
        chart.add(
                "<text transform='translate(18 132) rotate(-90)' text-anchor='middle'>goodput, tokens a second</text>");
        chart.panel(60, "Conversation", scenarios.conversation);
        chart.panel(440, "Code", scenarios.code);
        chart.legend();
        chart.add("</svg>");
        return chart.svg.toString();
    }

    private void panel(int left, String title, CallMix workload) {
        add("<g transform='translate(%d 32)'>".formatted(left));
        add("<text y='-14' font-size='14' font-weight='bold'>%s</text>".formatted(title));
        for (int goodput = 0; goodput <= MOST_GOODPUT; goodput += 4_000) {
            add("<path d='M0 %dh%d' stroke='#e4e4e4'/>".formatted(y(goodput), WIDTH));
            add("<text x='-6' y='%d' text-anchor='end'>%s</text>"
                    .formatted(y(goodput) + 4, goodput == 0 ? "0" : goodput / 1_000 + "k"));
        }
        for (int load = 0; load <= MOST_LOAD; load++) {
            add("<text x='%d' y='%d' text-anchor='middle'>%d×</text>".formatted(x(load), HEIGHT + 17, load));
        }
        add("<text x='%d' y='%d' text-anchor='middle'>offered load ÷ capacity</text>"
                .formatted(WIDTH / 2, HEIGHT + 36));
        for (Series series : SERIES) {
            String points = LOADS.stream()
                    .map(load -> x(load) + ","
                            + y(Simulation.run(new Setup(Flow.of(workload, load)), series.front(), seeds)
                                    .goodput()))
                    .collect(Collectors.joining(" "));
            line(series, points);
        }
        add("</g>");
    }

    private void legend() {
        int left = 130;
        for (Series series : SERIES) {
            line(series, "%d,300 %d,300".formatted(left, left + 22));
            add("<text x='%d' y='304'>%s</text>".formatted(left + 28, series.name()));
            left += 66 + 7 * series.name().length();
        }
    }

    private void line(Series series, String points) {
        add("<polyline points='%s' fill='none' %s stroke-linejoin='round'/>".formatted(points, series.stroke()));
    }

    private void add(String element) {
        svg.append(element).append('\n');
    }

    private static long x(double load) {
        return Math.round(WIDTH * load / MOST_LOAD);
    }

    private static long y(double goodput) {
        return Math.round(HEIGHT * (1 - goodput / MOST_GOODPUT));
    }
}
