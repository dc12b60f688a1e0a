package io.olc.app.admin;

import io.olc.usage.Total;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Usage by period, tenant and model. The counts are those of {@link Total}. */
public record UsageReport(String timeZone, List<Row> rows) {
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
            "estimated_output_tokens");

    /** Where a spreadsheet would see a formula begin, also one that splits cells at semicolons or tabs. */
    private static final Pattern FORMULA = Pattern.compile("(^|[;\\t\\r\\n])(?=[\\s\"]*[=+@-])");

    public record Row(
            String period,
            String tenant,
            String model,
            long requests,
            long refused,
            long inputTokens,
            long cachedTokens,
            long outputTokens,
            long estimatedInputTokens,
            long estimatedOutputTokens) {

        static Row of(String period, Total total) {
            return new Row(
                    period,
                    total.tenant(),
                    total.model(),
                    total.requests(),
                    total.refused(),
                    total.inputTokens(),
                    total.cachedTokens(),
                    total.outputTokens(),
                    total.estimatedInputTokens(),
                    total.estimatedOutputTokens());
        }

        Row plus(Row other) {
            return new Row(
                    period,
                    tenant,
                    model,
                    requests + other.requests,
                    refused + other.refused,
                    inputTokens + other.inputTokens,
                    cachedTokens + other.cachedTokens,
                    outputTokens + other.outputTokens,
                    estimatedInputTokens + other.estimatedInputTokens,
                    estimatedOutputTokens + other.estimatedOutputTokens);
        }

        /** In the order of {@link #COLUMNS}. */
        public List<Object> cells() {
            return List.of(
                    period,
                    tenant,
                    model,
                    requests,
                    refused,
                    inputTokens,
                    cachedTokens,
                    outputTokens,
                    estimatedInputTokens,
                    estimatedOutputTokens);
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
        return cell instanceof String text
                ? '"' + FORMULA.matcher(text).replaceAll("$1'").replace("\"", "\"\"") + '"'
                : cell.toString();
    }
}
