package io.olc.bench.report;

import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A Markdown table: a column of names, then columns of figures. */
public final class Table {
    private final StringBuilder text = new StringBuilder();

    public Table(String... headings) {
        row((Object[]) headings);
        text.append("|---|").append("---:|".repeat(headings.length - 1)).append('\n');
    }

    /** Whole numbers get thousands separators, and others two decimals. */
    public Table row(Object... cells) {
        text.append(Stream.of(cells).map(Table::format).collect(Collectors.joining(" | ", "| ", " |\n")));
        return this;
    }

    @Override
    public String toString() {
        return text.toString();
    }

    private static String format(Object cell) {
        if (cell instanceof Long count) {
            return String.format(Locale.ROOT, "%,d", count);
        }
        return cell instanceof Double figure ? String.format(Locale.ROOT, "%.2f", figure) : cell.toString();
    }
}
