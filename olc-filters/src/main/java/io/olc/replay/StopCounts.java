package io.olc.replay;

import static java.util.Objects.requireNonNull;

import io.olc.decision.RequestTags;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Counts what was done to calls then and under the draft, by rule and tenant. */
final class StopCounts {
    /** Past this many, further tenants share a row. */
    private static final int MAX_ROWS = 100_000;

    private static final String OTHERS = "(others)";

    private record Key(Stop stop, String tenant) {}

    private static final class Cell {
        long then;
        long draft;
        long firstMillis = Long.MAX_VALUE;
    }

    private final Map<Key, Cell> cells = new HashMap<>();
    private final Map<String, Long> callsByTenant = new HashMap<>();
    private long stoppedThen;
    private long newlyStopped;
    private long newlyPassed;

    void add(PastCall call, @Nullable Stop byDraft) {
        String named = RequestTags.shortened(requireNonNull(call.record().tenant()));
        String tenant = callsByTenant.size() < MAX_ROWS || callsByTenant.containsKey(named) ? named : OTHERS;
        callsByTenant.merge(tenant, 1L, Long::sum);
        Stop then = call.stop();
        if (then != null) {
            cell(then, tenant).then++;
        }
        if (byDraft != null) {
            Cell cell = cell(byDraft, tenant);
            cell.draft++;
            cell.firstMillis = Math.min(cell.firstMillis, PastCall.decidedAtMillis(call.record()));
        }
        stoppedThen += Stop.harms(then) ? 1 : 0;
        newlyStopped += Stop.harms(byDraft) && !Stop.harms(then) ? 1 : 0;
        newlyPassed += Stop.harms(then) && !Stop.harms(byDraft) ? 1 : 0;
    }

    private Cell cell(Stop stop, String tenant) {
        Key key = new Key(stop, tenant);
        return cells.computeIfAbsent(
                cells.size() < MAX_ROWS || cells.containsKey(key) ? key : new Key(stop, OTHERS), absent -> new Cell());
    }

    ReplayReport report(Instant from, Instant to, List<ReplayReport.Unjudged> unjudged, List<String> notes) {
        List<ReplayReport.Row> rows = cells.entrySet().stream()
                .map(entry -> row(entry.getKey(), entry.getValue()))
                .sorted(Comparator.comparing(ReplayReport.Row::rule)
                        .thenComparingLong(row -> -row.draft())
                        .thenComparing(ReplayReport.Row::tenant)
                        .thenComparing(ReplayReport.Row::effect))
                .toList();
        long calls = callsByTenant.values().stream().mapToLong(Long::longValue).sum();
        return new ReplayReport(
                from.toString(),
                to.toString(),
                calls,
                stoppedThen,
                stoppedThen + newlyStopped - newlyPassed,
                newlyStopped,
                newlyPassed,
                rows,
                unjudged,
                notes);
    }

    private ReplayReport.Row row(Key key, Cell cell) {
        return new ReplayReport.Row(
                key.stop.rule(),
                key.tenant,
                key.stop.effect().name().toLowerCase(Locale.ROOT),
                callsByTenant.getOrDefault(key.tenant, 0L),
                cell.then,
                cell.draft,
                cell.draft == 0 ? null : Instant.ofEpochMilli(cell.firstMillis).toString());
    }
}
