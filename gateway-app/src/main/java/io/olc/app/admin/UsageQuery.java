package io.olc.app.admin;

import static io.olc.app.admin.AdminException.badRequest;

import io.olc.usage.Total;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.format.DateTimeParseException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Which totals to report, and how to group them. Both days are included. */
public record UsageQuery(
        boolean byDay,
        LocalDate from,
        LocalDate to,
        @Nullable String tenant,
        @Nullable String model) {
    private static final List<String> PARAMETERS = List.of("by", "month", "from", "to", "tenant", "model");

    /** @throws AdminException if a parameter is unknown or malformed */
    public static UsageQuery of(Map<String, String> parameters) {
        for (String name : parameters.keySet()) {
            if (!PARAMETERS.contains(name)) {
                throw badRequest("'" + name + "' is an unknown parameter (known: " + String.join(", ", PARAMETERS)
                        + ", format).");
            }
        }
        String by = parameters.getOrDefault("by", "month");
        if (!by.equalsIgnoreCase("day") && !by.equalsIgnoreCase("month")) {
            throw badRequest("'by' must be day or month.");
        }
        LocalDate from = day(parameters, "from", LocalDate.MIN);
        LocalDate to = day(parameters, "to", LocalDate.MAX);
        String month = parameters.get("month");
        if (month != null) {
            if (parameters.containsKey("from") || parameters.containsKey("to")) {
                throw badRequest("Give either 'month', or 'from' and 'to'.");
            }
            YearMonth whole = parse(month, YearMonth::parse, "'month' must look like 2030-01.");
            from = whole.atDay(1);
            to = whole.atEndOfMonth();
        }
        if (from.isAfter(to)) {
            throw badRequest("'from' is after 'to'.");
        }
        return new UsageQuery(by.equalsIgnoreCase("day"), from, to, parameters.get("tenant"), parameters.get("model"));
    }

    private static LocalDate day(Map<String, String> parameters, String name, LocalDate otherwise) {
        String text = parameters.get(name);
        return text == null
                ? otherwise
                : parse(text, LocalDate::parse, "'" + name + "' must be a day, such as 2030-01-31.");
    }

    private static <T> T parse(String text, Function<String, T> parser, String complaint) {
        try {
            return parser.apply(text);
        } catch (DateTimeParseException e) {
            throw badRequest(complaint);
        }
    }

    public UsageReport report(List<Total> totals, List<LocalDate> shortDays, ZoneId zone) {
        // Totals come nearly in the report's order, and keeping that makes the sort cheap.
        Map<List<String>, UsageReport.Row> rows = new LinkedHashMap<>();
        Map<LocalDate, String> periods = new HashMap<>();
        for (Total total : totals) {
            if (includes(total)) {
                String period =
                        periods.computeIfAbsent(total.day(), day -> (byDay ? day : YearMonth.from(day)).toString());
                rows.merge(
                        List.of(period, total.tenant(), total.model(), total.servedModel()),
                        new UsageReport.Row(
                                period, total.tenant(), total.model(), total.amounts(), total.servedModel()),
                        UsageReport.Row::plus);
            }
        }
        return new UsageReport(
                zone.getId(),
                rows.values().stream()
                        .sorted(Comparator.comparing(UsageReport.Row::period)
                                .thenComparing(UsageReport.Row::tenant)
                                .thenComparing(UsageReport.Row::model)
                                .thenComparing(UsageReport.Row::servedModel))
                        .toList(),
                shortDays.isEmpty() ? null : Shortfall.of(shortDays, zone));
    }

    private boolean includes(Total total) {
        return !total.day().isBefore(from)
                && !total.day().isAfter(to)
                && (tenant == null || tenant.equals(total.tenant()))
                && (model == null || model.equals(total.model()) || model.equals(total.servedModel()));
    }
}
