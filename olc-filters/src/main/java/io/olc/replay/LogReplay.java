package io.olc.replay;

import io.olc.decision.Snapshot;
import io.olc.usage.UsageRecord;
import io.olc.usage.log.LogLines;
import io.olc.usage.log.RecordReader;
import java.io.Closeable;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Takes logs in any order, and then says what a draft would have done to their calls. For one thread. */
public final class LogReplay implements Closeable {
    private static final long MAX_BATCH_BYTES = 64 << 20;

    /** The virtual clock spans less than 300 years. */
    private static final long LATEST_MILLIS =
            Instant.parse("2200-01-01T00:00:00Z").toEpochMilli();

    /** Hears of each record. */
    public interface Watcher {
        void read(long records);

        void replayed(long records, long of);
    }

    private final Snapshot draft;
    private final Watcher watcher;
    private final Coverage coverage;
    private final SortedLog sorted =
            new SortedLog(Math.min(MAX_BATCH_BYTES, Runtime.getRuntime().maxMemory() / 8));
    private final LogLines lines = new LogLines(RecordReader.whole(), this::add);
    private long firstMillis = LATEST_MILLIS;
    private long misdated;
    private long replayed;

    public LogReplay(Snapshot draft, Watcher watcher) {
        this.draft = draft;
        this.watcher = watcher;
        coverage = new Coverage(draft);
    }

    /** Takes the logs, and throws {@link UncheckedIOException} if a temporary file cannot be written. */
    public LogLines lines() {
        return lines;
    }

    private void add(UsageRecord record, byte[] line, int start) {
        if (record.startMillis() < 0 || record.startMillis() > LATEST_MILLIS) {
            misdated++;
            return;
        }
        firstMillis = Math.min(firstMillis, PastCall.decidedAtMillis(record));
        coverage.see(record);
        sorted.add(record, line, start);
        watcher.read(lines.records());
    }

    /**
     * Only once. Empty if the logs had no record.
     *
     * @param notes what the figures assume, as far as the caller knows
     */
    public Optional<ReplayReport> run(List<String> notes) {
        var rerun = new Rerun(draft, coverage, Instant.ofEpochMilli(firstMillis));
        sorted.drainTo(call -> {
            rerun.play(call);
            watcher.replayed(++replayed + sorted.repeats(), lines.records());
        });
        List<String> all = new ArrayList<>(notes);
        if (misdated > 0) {
            all.add("Records left out, which are dated before 1970 or after 2199: " + misdated + ".");
        }
        return replayed == 0 ? Optional.empty() : Optional.of(rerun.finish(all));
    }

    /** Records of calls that were already replayed, as where logs overlap. */
    public long repeats() {
        return sorted.repeats();
    }

    @Override
    public void close() throws IOException {
        sorted.close();
    }
}
