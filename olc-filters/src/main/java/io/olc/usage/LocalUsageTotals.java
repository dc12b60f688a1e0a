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
    /** In place of a day, says that the entry starts with the model behind an alias. */
    private static final long SERVED_MODEL_FOLLOWS = Long.MIN_VALUE;

    private final TotalsTable table;

    public LocalUsageTotals(Supplier<ZoneId> zone) {
        this.table = new TotalsTable(zone, KEPT_DAYS);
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
    public void readEntry(DataInput in) throws IOException {
        long first = in.readLong();
        String servedModel = first == SERVED_MODEL_FOLLOWS ? in.readUTF().intern() : null;
        LocalDate day = LocalDate.ofEpochDay(servedModel == null ? first : in.readLong());
        // The same names come back for every day.
        String tenant = in.readUTF().intern();
        String model = in.readUTF().intern();
        long[] counts = new long[Amounts.COUNTS];
        for (int i = 0; i < counts.length; i++) {
            counts[i] = in.readLong();
        }
        table.restore(Total.of(day, tenant, model, servedModel == null ? model : servedModel, counts));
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
            if (total.servedByAnother()) {
                out.writeLong(SERVED_MODEL_FOLLOWS);
                out.writeUTF(total.servedModel());
            }
            out.writeLong(total.day().toEpochDay());
            out.writeUTF(total.tenant());
            out.writeUTF(total.model());
            for (long count : total.amounts().counts()) {
                out.writeLong(count);
            }
        }
    }
}
