package io.olc.usage;

import io.olc.state.Durable;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The totals of one gateway, kept in its state directory. */
public final class LocalUsageTotals implements UsageTotals, Durable {

    private final TotalsTable table;

    public LocalUsageTotals(Supplier<ZoneId> zone) {
        this(Ledger.BILL, zone);
    }

    public LocalUsageTotals(Ledger ledger, Supplier<ZoneId> zone) {
        this.table = new TotalsTable(ledger, zone, ledger.keptDays);
    }

    @Override
    public void add(UsageRecord record) {
        table.add(record);
    }

    @Override
    public void add(Progress progress) {
        table.add(progress);
    }

    @Override
    public Mono<List<Total>> read(LocalDate from, LocalDate to) {
        // A year of rows is too much work for an event loop.
        return Mono.fromSupplier(() -> table.days().stream()
                        .filter(day -> !day.isBefore(from) && !day.isAfter(to))
                        .flatMap(day -> table.on(day).stream().sorted(Total.ORDER))
                        .toList())
                .subscribeOn(Schedulers.boundedElastic());
    }

    @Override
    public Mono<Export> export(String tenant, LocalDate from, LocalDate to) {
        return Mono.fromSupplier(() -> new Export(
                from.datesUntil(to.plusDays(1))
                        .flatMap(day -> table.on(day, tenant).stream().sorted(Total.ORDER))
                        .toList(),
                List.of()));
    }

    @Override
    public void readEntry(DataInput in) throws IOException {
        table.restore(TotalsFormat.read(in));
    }

    @Override
    public boolean writeChanges(DataOutput out) throws IOException {
        TotalsFormat.write(table.takeChanged(false), out);
        return true;
    }

    @Override
    public void writeAll(DataOutput out) throws IOException {
        for (LocalDate day : table.days()) {
            TotalsFormat.write(table.on(day), out);
        }
    }
}
