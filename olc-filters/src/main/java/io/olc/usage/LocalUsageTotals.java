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
        this.table = new TotalsTable(zone, KEPT_DAYS);
    }

    @Override
    public void add(UsageRecord record) {
        table.add(record);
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
    public void readEntry(DataInput in) throws IOException {
        LocalDate day = LocalDate.ofEpochDay(in.readLong());
        // The same names come back for every day.
        String tenant = in.readUTF().intern();
        String model = in.readUTF().intern();
        long[] counts = new long[Amounts.COUNTS];
        for (int i = 0; i < counts.length; i++) {
            counts[i] = in.readLong();
        }
        table.restore(Total.of(day, tenant, model, counts));
    }

    @Override
    public boolean writeChanges(DataOutput out) throws IOException {
        write(table.takeChanged(false), out);
        return true;
    }

    @Override
    public void writeAll(DataOutput out) throws IOException {
        for (LocalDate day : table.days()) {
            write(table.on(day), out);
        }
    }

    private static void write(List<Total> totals, DataOutput out) throws IOException {
        for (Total total : totals) {
            out.writeLong(total.day().toEpochDay());
            out.writeUTF(total.tenant());
            out.writeUTF(total.model());
            for (long count : total.amounts().counts()) {
                out.writeLong(count);
            }
        }
    }
}
