package io.olc.app.cli;

import java.io.PrintWriter;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;

/** Columns for a terminal: text to the left, numbers to the right. */
public final class TextTable {
    private TextTable() {}

    public static void print(List<String> columns, List<List<Object>> rows, PrintWriter out) {
        List<List<?>> lines = new ArrayList<>(rows);
        lines.add(0, columns);
        List<String> formats = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            int column = i;
            int width = lines.stream()
                    .mapToInt(line -> printable(line.get(column)).length())
                    .max()
                    .orElseThrow();
            formats.add((!rows.isEmpty() && rows.get(0).get(i) instanceof Number ? "%" : "%-") + width + "s");
        }
        String format = String.join("  ", formats);
        lines.forEach(line -> out.println(
                format.formatted(line.stream().map(TextTable::printable).toArray())
                        .stripTrailing()));
    }

    /** A caller's text must not steer the operator's terminal. */
    public static String printable(Object value) {
        return (value instanceof BigDecimal number ? number.toPlainString() : value.toString())
                .replaceAll("[\\p{Cc}\\p{Cf}]", "?");
    }
}
