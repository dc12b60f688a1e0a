package io.olc.usage;

import io.olc.model.Usage;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The rows of one day. Not thread-safe. */
final class DayTotals {
    /** A name that neither the file nor a backend lists is the caller's own, so it needs a bound. */
    static final int MAX_MODELS_FOR_UNLISTED = 32;

    private static final class Row {
        final String tenant;
        final String model;
        long[] counts = new long[Amounts.COUNTS];
        boolean changed;

        Row(String tenant, String model) {
            this.tenant = tenant;
            this.model = model;
        }
    }

    private final LocalDate day;
    private final Map<String, Map<String, Row>> byTenant = new HashMap<>();
    private List<Row> changed = new ArrayList<>();

    DayTotals(LocalDate day) {
        this.day = day;
    }

    void add(String tenant, UsageRecord record) {
        Row row = rowFor(tenant, record);
        Usage usage = record.usage();
        long[] counts = row.counts;
        counts[record.outcome() == Outcome.REFUSED ? 1 : 0]++;
        counts[2] += usage.inputTokens();
        counts[3] += usage.cachedTokens();
        counts[4] += usage.outputTokens();
        if (usage.estimated()) {
            counts[5] += usage.inputTokens();
            counts[6] += usage.outputTokens();
        }
        if (!row.changed) {
            row.changed = true;
            changed.add(row);
        }
    }

    private Row rowFor(String tenant, UsageRecord record) {
        Map<String, Row> rows = rowsOf(tenant);
        String model = Objects.requireNonNullElse(record.model(), "");
        Row row = rows.get(model);
        if (row != null) {
            return row;
        }
        boolean ownRow =
                record.modelKnown() || model.isEmpty() || (wasServed(record) && rows.size() < MAX_MODELS_FOR_UNLISTED);
        return rows.computeIfAbsent(ownRow ? model : CallMetrics.OTHER, name -> new Row(tenant, name));
    }

    private static boolean wasServed(UsageRecord record) {
        return (record.outcome() == Outcome.COMPLETED && record.status() < 300)
                || record.usage().outputTokens() > 0;
    }

    private Map<String, Row> rowsOf(String tenant) {
        return byTenant.computeIfAbsent(tenant, absent -> new HashMap<>(2));
    }

    void restore(Total total) {
        Row row = rowsOf(total.tenant()).computeIfAbsent(total.model(), model -> new Row(total.tenant(), model));
        row.counts = total.amounts().counts();
    }

    List<Total> all() {
        return byTenant.values().stream()
                .flatMap(rows -> rows.values().stream())
                .map(this::total)
                .toList();
    }

    /** The rows added to since the last call. With {@code reset} they start again from zero. */
    List<Total> takeChanged(boolean reset) {
        List<Total> totals = new ArrayList<>();
        for (Row row : changed) {
            totals.add(total(row));
            row.changed = false;
            if (reset) {
                row.counts = new long[Amounts.COUNTS];
            }
        }
        changed = new ArrayList<>();
        return totals;
    }

    private Total total(Row row) {
        return Total.of(day, row.tenant, row.model, row.counts);
    }
}
