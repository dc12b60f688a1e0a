package io.olc.usage;

import io.olc.usage.log.LogLines;
import io.olc.usage.log.RecordReader;
import java.time.ZoneId;
import java.util.List;

/** Adds up a usage log as the gateway added up its calls. For one thread. */
public final class LogTotals {
    private final LogLines lines = new LogLines(new RecordReader(), (record, line, start) -> addRecord(record));
    private final TotalsTable table;
    private final SeenCalls seen =
            new SeenCalls(Math.min(1 << 28, Runtime.getRuntime().maxMemory() / SeenCalls.HEAP_BYTES_EACH));
    private long repeats;

    public LogTotals(ZoneId zone) {
        table = new TotalsTable(() -> zone, Integer.MAX_VALUE);
    }

    /** Takes the logs. */
    public LogLines lines() {
        return lines;
    }

    private void addRecord(UsageRecord record) {
        if (seen.add(record.requestId())) {
            table.add(record);
        } else {
            repeats++;
        }
    }

    public List<Total> totals() {
        return table.days().stream().flatMap(day -> table.on(day).stream()).toList();
    }

    /** Records of calls that were already counted, as where logs overlap. */
    public long repeats() {
        return repeats;
    }

    /** Records past the number whose repeats the heap lets it find. */
    public long unchecked() {
        return seen.forgotten();
    }
}
