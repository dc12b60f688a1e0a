package io.olc.usage;

import io.olc.model.Usage;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows of one day. Not thread-safe. */
final class DayTotals {
    /** A name that neither the file nor a backend lists is the caller's own, so it needs a bound. */
    static final int MAX_MODELS_FOR_UNLISTED = 32;

    /** Every tenant has room for so many names, whatever the others have taken. */
    private static final int ASSURED_NAMES = 4;

    private static final int ROW_BYTES = 200;

    /** Enough to compress well, and few enough that one tenant's rows are quick to read. */
    private static final int TENANTS_PER_PACK = 32;

    private record Models(String asked, String served) {}

    private static final class Row {
        final String tenant;
        final Models models;
        long[] counts = new long[Amounts.COUNTS];
        boolean changed;

        Row(String tenant, Models models) {
            this.tenant = tenant;
            this.models = models;
        }
    }

    private final LocalDate day;
    private Map<String, Map<Models, Row>> byTenant = new HashMap<>();

    /** In place of the rows of a day that is over, at a tenth of their size. */
    private @Nullable List<byte[]> packed;

    private long bytesForNames;

    private List<Row> changed = new ArrayList<>();

    DayTotals(LocalDate day, long bytesForNames) {
        this.day = day;
        this.bytesForNames = bytesForNames;
    }

    void add(String tenant, UsageRecord record) {
        Row row = rowFor(tenant, record.model(), record.modelKnown(), record.servedModel(), wasServed(record));
        count(row, record);
    }

    /** Under a name of the tenant's own, of which it may have {@code most} of this kind; see {@link Ledger}. */
    void add(String tenant, String kind, String name, int most, UsageRecord record) {
        Map<Models, Row> rows = rowsOf(tenant);
        Models named = new Models(kind, name);
        Row row = rows.get(named);
        if (row == null) {
            Models rest = new Models(Ledger.REST, kind);
            boolean fits = !rows.containsKey(rest)
                    && (bytesForNames > 0 || rows.size() < ASSURED_NAMES)
                    && rows.keySet().stream()
                                    .filter(each -> each.asked.equals(kind))
                                    .count()
                            < most;
            row = rows.computeIfAbsent(fits ? named : rest, absent -> newRow(tenant, absent));
        }
        count(row, record);
    }

    private Row newRow(String tenant, Models models) {
        bytesForNames -= ROW_BYTES + 2L * models.served.length();
        return new Row(tenant, models);
    }

    private void count(Row row, UsageRecord record) {
        count(row, 1, record.outcome() == Outcome.REFUSED, record.usage(), Math.max(0, record.spend()));
    }

    /** Returns what takes it out again. */
    Runnable add(Progress call) {
        Row row = rowFor(call.tenant(), call.model(), call.modelKnown(), call.servedModel(), true);
        Usage usage = new Usage(call.inputTokens(), 0, call.outputTokens(), true);
        count(row, 1, false, usage, call.spend());
        return () -> count(row, -1, false, usage, call.spend());
    }

    private void count(Row row, int calls, boolean refused, Usage usage, long spend) {
        long[] counts = row.counts;
        counts[refused ? 1 : 0] += calls;
        counts[2] += calls * usage.inputTokens();
        counts[3] += calls * usage.cachedTokens();
        counts[4] += calls * usage.outputTokens();
        counts[7] += calls * usage.audioSeconds();
        counts[8] += calls * spend;
        if (usage.estimated()) {
            counts[5] += calls * usage.inputTokens();
            counts[6] += calls * usage.outputTokens();
        }
        if (!row.changed) {
            row.changed = true;
            changed.add(row);
        }
    }

    private Row rowFor(
            String tenant, @Nullable String asked, boolean known, @Nullable String servedModel, boolean wasServed) {
        Map<Models, Row> rows = rowsOf(tenant);
        String model = Objects.requireNonNullElse(asked, "");
        Models models = new Models(model, Objects.requireNonNullElse(servedModel, model));
        Row row = rows.get(models);
        if (row != null) {
            return row;
        }
        if (!known && !model.isEmpty() && !(wasServed && rows.size() < MAX_MODELS_FOR_UNLISTED)) {
            // A model behind an alias is named in the file, so those are few.
            models = new Models(CallMetrics.OTHER, models.served.equals(model) ? CallMetrics.OTHER : models.served);
        }
        return rows.computeIfAbsent(models, absent -> new Row(tenant, absent));
    }

    private static boolean wasServed(UsageRecord record) {
        return (record.outcome() == Outcome.COMPLETED && record.status() < 300)
                || record.usage().outputTokens() > 0;
    }

    /** Shrinks a day that is not expected to change, unless it has changes that were not taken. */
    void pack() {
        if (packed == null && changed.isEmpty()) {
            int packs = 1 + byTenant.size() / TENANTS_PER_PACK;
            Map<Integer, List<Total>> byPack =
                    all().stream().collect(Collectors.groupingBy(total -> packOf(total.tenant(), packs)));
            packed = IntStream.range(0, packs)
                    .mapToObj(pack -> TotalsFormat.deflate(byPack.getOrDefault(pack, List.of())))
                    .toList();
            byTenant = new HashMap<>();
        }
    }

    private static int packOf(String tenant, int packs) {
        return Math.floorMod(tenant.hashCode(), packs);
    }

    private Map<Models, Row> rowsOf(String tenant) {
        if (packed != null) {
            List<Total> totals = all();
            packed = null;
            totals.forEach(this::restore);
        }
        return byTenant.computeIfAbsent(tenant, absent -> new HashMap<>(2));
    }

    void restore(Total total) {
        Row row = rowsOf(total.tenant())
                .computeIfAbsent(
                        new Models(total.model(), total.servedModel()), models -> newRow(total.tenant(), models));
        row.counts = total.amounts().counts();
    }

    List<Total> all() {
        if (packed != null) {
            return packed.stream()
                    .flatMap(pack -> TotalsFormat.inflate(pack).stream())
                    .toList();
        }
        return totals(byTenant.values().stream().flatMap(rows -> rows.values().stream()));
    }

    List<Total> of(String tenant) {
        if (packed != null) {
            return TotalsFormat.inflate(packed.get(packOf(tenant, packed.size()))).stream()
                    .filter(total -> total.tenant().equals(tenant))
                    .toList();
        }
        return totals(byTenant.getOrDefault(tenant, Map.of()).values().stream());
    }

    private List<Total> totals(Stream<Row> rows) {
        return rows.map(this::total).filter(total -> !total.isZero()).toList();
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
        return Total.of(day, row.tenant, row.models.asked, row.models.served, row.counts);
    }
}
