package io.olc.bench.peers;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Panels of bars, side by side, as an SVG. */
final class BarChart {
    private static final int PANEL_WIDTH = 390;
    private static final int BARS_LEFT = 110;
    private static final int LONGEST_BAR = 220;
    private static final int ROW = 24;
    private static final int TOP = 40;

    /** @param format of the figure beside a bar */
    record Panel(String title, String format, Map<String, Double> bars) {}

    private BarChart() {}

    /** @param marked the name of the bars that have colour */
    static String draw(String title, String marked, List<Panel> panels) {
        int width = PANEL_WIDTH * panels.size();
        int height = TOP
                + ROW
                        * (1
                                + panels.stream()
                                        .mapToInt(panel -> panel.bars().size())
                                        .max()
                                        .orElseThrow());
        var svg = new ArrayList<String>();
        svg.add(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%1$d' height='%2$d' viewBox='0 0 %1$d %2$d' font-family='sans-serif' font-size='13' fill='#333'>"
                        .formatted(width, height));
        svg.add("<title>%s</title><rect width='%d' height='%d' fill='#fff'/>".formatted(title, width, height));
        int left = 0;
        for (Panel panel : panels) {
            svg.add("<text x='%d' y='24' font-size='14' font-weight='bold'>%s</text>"
                    .formatted(left + 16, panel.title()));
            double most = Collections.max(panel.bars().values());
            int top = TOP;
            for (var bar : panel.bars().entrySet()) {
                long length = Math.round(LONGEST_BAR * bar.getValue() / most);
                svg.add("<text x='%d' y='%d' text-anchor='end'>%s</text>"
                        .formatted(left + BARS_LEFT - 8, top + 13, bar.getKey()));
                svg.add("<rect x='%d' y='%d' width='%d' height='17' fill='%s'/>"
                        .formatted(left + BARS_LEFT, top, length, bar.getKey().equals(marked) ? "#0072b2" : "#aaa"));
                svg.add("<text x='%d' y='%d'>%s</text>"
                        .formatted(
                                left + BARS_LEFT + length + 6,
                                top + 13,
                                String.format(Locale.ROOT, panel.format(), bar.getValue())));
                top += ROW;
            }
            left += PANEL_WIDTH;
        }
        svg.add("<text x='16' y='%d' font-size='11' fill='#666'>%s</text>".formatted(height - 8, title));
        return String.join("\n", svg) + "\n</svg>\n";
    }
}
