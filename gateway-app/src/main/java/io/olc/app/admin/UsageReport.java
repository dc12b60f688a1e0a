package io.olc.app.admin;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.olc.model.Money;
import io.olc.usage.Amounts;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Usage by period, tenant, model and the model that served.
 *
 * @param mayBeShort null unless writes are known to have been lost
 */
public record UsageReport(
        String timeZone,
        List<Row> rows,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Shortfall mayBeShort) {
    public static final List<String> COLUMNS = List.of(
            "period",
            "tenant",
            "model",
            "requests",
            "refused",
            "input_tokens",
            "cached_tokens",
            "output_tokens",
            "estimated_input_tokens",
            "estimated_output_tokens",
            "served_model",
            "audio_seconds",
            "spend");

    /** Where a spreadsheet would see a formula begin, also one that splits cells at semicolons or tabs. */
    private static final Pattern FORMULA = Pattern.compile("(^|[;\\t\\r\\n])(?=[\\s\"]*[=+@-])");

    public record Row(
            String period,
            String tenant,
            String model,
            @JsonUnwrapped Amounts amounts,
            String servedModel) {
        Row plus(Row other) {
            return new Row(period, tenant, model, amounts.plus(other.amounts), servedModel);
        }

        /** In the order of {@link #COLUMNS}. */
        public List<Object> cells() {
            List<Object> cells = new ArrayList<>(List.of(period, tenant, model));
            for (long count : amounts.counts()) {
                cells.add(count);
            }
            cells.set(cells.size() - 1, Money.decimal(amounts.spend()));
            // New columns go last, so that the others keep their places.
            cells.add(COLUMNS.indexOf("served_model"), servedModel);
            return cells;
        }
    }

    public String csv() {
        return Stream.concat(
                        Stream.of(String.join(",", COLUMNS)),
                        rows.stream()
                                .map(row -> row.cells().stream()
                                        .map(UsageReport::csvCell)
                                        .collect(Collectors.joining(","))))
                .collect(Collectors.joining("\r\n", "", "\r\n"));
    }

    private static String csvCell(Object cell) {
        if (cell instanceof BigDecimal number) {
            return number.toPlainString();
        }
        return cell instanceof String text
                ? '"' + FORMULA.matcher(text).replaceAll("$1'").replace("\"", "\"\"") + '"'
                : cell.toString();
    }
}
