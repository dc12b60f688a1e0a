package io.olc.app.cli.logs;

import io.olc.model.Clock;
import io.olc.replay.LogReplay;
import java.io.PrintWriter;

/** Says how far a replay has come, every few seconds. */
final class ProgressLines implements LogReplay.Watcher {
    private static final long EVERY_NANOS = 2_000_000_000L;

    private final PrintWriter err;
    private final Clock clock;
    private long shownAtNanos;

    ProgressLines(PrintWriter err, Clock clock) {
        this.err = err;
        this.clock = clock;
        shownAtNanos = clock.nanos();
    }

    @Override
    public void read(long records) {
        if (isDue()) {
            err.printf("Read %d records%n", records).flush();
        }
    }

    @Override
    public void replayed(long records, long of) {
        if (isDue()) {
            err.printf("Replayed %d of %d records (%d%%)%n", records, of, 100 * records / of)
                    .flush();
        }
    }

    private boolean isDue() {
        long now = clock.nanos();
        boolean due = now - shownAtNanos >= EVERY_NANOS;
        shownAtNanos = due ? now : shownAtNanos;
        return due;
    }
}
