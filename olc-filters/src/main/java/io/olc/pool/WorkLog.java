package io.olc.pool;

import io.olc.adaptive.BackendLoad;
import io.olc.adaptive.BackendWork;
import org.jspecify.annotations.Nullable;

/** An endpoint's scrapes, each linked to the next. One is kept only while a {@link GenerationWatch} has yet to read it. */
public final class WorkLog {
    static final class Entry {
        final long atNanos;
        final BackendLoad load;
        final BackendWork work;
        volatile @Nullable Entry next;

        Entry(long atNanos, BackendLoad load, BackendWork work) {
            this.atNanos = atNanos;
            this.load = load;
            this.work = work;
        }
    }

    volatile Entry latest = new Entry(0, BackendLoad.UNKNOWN, BackendWork.UNKNOWN);

    /** For one thread at a time. */
    public void add(long askedAtNanos, BackendLoad load, BackendWork work) {
        if (!Double.isNaN(work.generated()) && !Double.isNaN(load.running())) {
            Entry entry = new Entry(askedAtNanos, load, work);
            latest.next = entry;
            latest = entry;
        }
    }

    boolean isEmpty() {
        return Double.isNaN(latest.work.generated());
    }
}
