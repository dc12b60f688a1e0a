package io.olc.pool;

import io.olc.adaptive.BackendLoad;
import io.olc.adaptive.BackendWork;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** An endpoint's scrapes, each linked to the next. One is kept only while a {@link GenerationWatch} has yet to read it. */
public final class WorkLog {
    static final class Entry {
        final long atNanos;
        final long sent;
        final BackendLoad load;
        final BackendWork work;
        volatile @Nullable Entry next;

        Entry(long atNanos, long sent, BackendLoad load, BackendWork work) {
            this.atNanos = atNanos;
            this.sent = sent;
            this.load = load;
            this.work = work;
        }
    }

    /** How many sequences this gateway has sent there. */
    final AtomicLong sent = new AtomicLong();

    volatile Entry latest = new Entry(0, 0, BackendLoad.UNKNOWN, BackendWork.UNKNOWN);

    /** The output tokens that the endpoint has made for anyone; NaN if it does not say. */
    public double generated() {
        return latest.work.generated();
    }

    /** For one thread at a time. */
    public void add(long askedAtNanos, BackendLoad load, BackendWork work) {
        if (!Double.isNaN(work.generated()) && !Double.isNaN(load.running())) {
            Entry entry = new Entry(askedAtNanos, sent.get(), load, work);
            latest.next = entry;
            latest = entry;
        }
    }
}
