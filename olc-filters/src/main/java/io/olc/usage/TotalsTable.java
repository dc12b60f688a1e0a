package io.olc.usage;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Totals in memory. Its monitor guards every day, and a reader holds it for one day at a time. */
final class TotalsTable {
    /** Spares most calls the calendar. */
    private record Span(ZoneId zone, long startMillis, long endMillis, DayTotals totals) {}

    private static final int UNPACKED_DAYS = 2;

    private final Supplier<ZoneId> zone;
    private final Ledger ledger;
    private final int keptDays;
    private final NavigableMap<LocalDate, DayTotals> days = new TreeMap<>();
    /** By request id, what takes a running call's progress out again. */
    private final Map<String, Runnable> withdrawals = new HashMap<>();

    private @Nullable Span lastUsed;

    /** @param keptDays counts only days with calls, so that a clock that jumps ahead erases nothing */
    TotalsTable(Supplier<ZoneId> zone, int keptDays) {
        this(Ledger.BILL, zone, keptDays);
    }

    TotalsTable(Ledger ledger, Supplier<ZoneId> zone, int keptDays) {
        this.ledger = ledger;
        this.zone = zone;
        this.keptDays = keptDays;
    }

    synchronized void add(UsageRecord record) {
        withdraw(record.requestId());
        if (record.tenant() != null && !record.ownAnswer()) {
            Span day = dayAt(record.startMillis(), zone.get());
            ledger.add(day.totals, record.startMillis() - day.startMillis, record.tenant(), record);
        }
    }

    synchronized void add(Progress progress) {
        withdraw(progress.requestId());
        withdrawals.put(
                progress.requestId(),
                dayAt(progress.startMillis(), zone.get()).totals.add(progress));
    }

    private void withdraw(String requestId) {
        Runnable withdrawal = withdrawals.isEmpty() ? null : withdrawals.remove(requestId);
        if (withdrawal != null) {
            withdrawal.run();
        }
    }

    private Span dayAt(long millis, ZoneId in) {
        Span span = lastUsed;
        if (span == null || millis < span.startMillis || millis >= span.endMillis || !span.zone.equals(in)) {
            LocalDate day = LocalDate.ofInstant(Instant.ofEpochMilli(millis), in);
            span = new Span(
                    in, startOf(day, in), startOf(day.plusDays(1), in), days.computeIfAbsent(day, this::newDay));
            lastUsed = span;
        }
        return span;
    }

    private DayTotals newDay(LocalDate day) {
        return new DayTotals(day, ledger.bytesPerDay());
    }

    private static long startOf(LocalDate day, ZoneId in) {
        return day.atStartOfDay(in).toInstant().toEpochMilli();
    }

    synchronized void restore(Total total) {
        if (!days.containsKey(total.day())) {
            packPastDays();
        }
        days.computeIfAbsent(total.day(), this::newDay).restore(total);
    }

    /** Not those that have just had calls, which need not be the last days if the clock has jumped. */
    private void packPastDays() {
        DayTotals current = lastUsed == null ? null : lastUsed.totals;
        days.descendingMap().values().stream()
                .skip(UNPACKED_DAYS)
                .filter(day -> !day.equals(current))
                .forEach(DayTotals::pack);
    }

    synchronized List<LocalDate> days() {
        return List.copyOf(days.keySet());
    }

    synchronized List<Total> on(LocalDate day) {
        DayTotals totals = days.get(day);
        return totals == null ? List.of() : totals.all();
    }

    synchronized List<Total> on(LocalDate day, String tenant) {
        DayTotals totals = days.get(day);
        return totals == null ? List.of() : totals.of(tenant);
    }

    /** The rows added to since the last call; see {@link DayTotals#takeChanged}. Then drops the oldest days. */
    synchronized List<Total> takeChanged(boolean reset) {
        List<Total> changed = new ArrayList<>();
        days.values().forEach(day -> changed.addAll(day.takeChanged(reset)));
        while (days.size() > keptDays) {
            days.pollFirstEntry();
            lastUsed = null;
        }
        packPastDays();
        return changed;
    }
}
