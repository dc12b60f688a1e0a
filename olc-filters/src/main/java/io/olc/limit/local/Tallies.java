package io.olc.limit.local;

import io.olc.limit.Limit;
import io.olc.model.Clock;
import io.olc.state.Durable;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The counters of this process alone, and their entries in the journal. */
final class Tallies extends TallyTable implements Durable {
    /** How far the unsaved may outnumber the live. Only a disk that takes nothing lets dropped ones pile up so. */
    static final int MAX_UNSAVED_DROPPED = 10_000;

    private static final int AMOUNTS_BYTES = 5 * Long.BYTES;

    private List<Tally> unsaved = new ArrayList<>();

    /** False until {@link #writeAll} begins, and again once the list was given up. Tallies' marks may then be stale. */
    private boolean listsChanges;

    Tallies(Clock clock, long maxWeight) {
        super(clock, maxWeight, Tally::of);
    }

    /** The caller holds the lock. */
    void changed(Tally tally) {
        if (listsChanges && tally.group.durable() && !tally.unsaved) {
            tally.unsaved = true;
            unsaved.add(tally);
        }
    }

    /** Otherwise a restart would drain its entry at the old rate, and so bring back paid debt or forgive unpaid. */
    @Override
    void rateChanged(Tally tally) {
        if (tally.journalled) {
            changed(tally);
        }
    }

    @Override
    public void sweep() {
        super.sweep();
        boundUnsaved();
    }

    @Override
    long millisInUse(Tally tally, long nowMillis) {
        return tally.millisInUse(nowMillis);
    }

    private synchronized void boundUnsaved() {
        if (unsaved.size() - size() > MAX_UNSAVED_DROPPED) {
            unsaved = new ArrayList<>();
            listsChanges = false;
        }
    }

    @Override
    public synchronized void readEntry(DataInput in) throws IOException {
        TallyGroup.Id id = new TallyGroup.Id(in.readUTF(), in.readUTF(), in.readUTF(), in.readUTF());
        Limit.Kind kind = id.limit().startsWith("rate:") ? Limit.Kind.RATE : Limit.Kind.QUOTA;
        TallyGroup group = shelf(id.rule(), id.tenant()).group(id.limit(), id.period(), kind);
        String values = in.readUTF();
        Tally known = group.shelf.get(group, values);
        if (known != null && !known.journalled) {
            // A reload opened the directory while this counter was in use, so the entry is the older of the two.
            in.readFully(new byte[AMOUNTS_BYTES]);
            return;
        }
        Tally tally = tally(group, values);
        group.periodEndMillis = in.readLong();
        tally.used = in.readDouble();
        tally.drainPerMilli = in.readDouble();
        tally.drainedAtMillis = in.readLong();
        tally.granted = in.readLong();
        tally.journalled = true;
    }

    @Override
    public boolean writeChanges(DataOutput out) throws IOException {
        List<Tally> changed;
        synchronized (this) {
            if (!listsChanges) {
                return false;
            }
            changed = unsaved;
            unsaved = new ArrayList<>();
        }
        long now = clock.epochMillis();
        for (Tally tally : changed) {
            write(tally, now, out);
        }
        return true;
    }

    @Override
    public void writeAll(DataOutput out) throws IOException {
        // A change from here on is listed, unless its tally is still marked; the walk has then yet to write it.
        synchronized (this) {
            unsaved = new ArrayList<>();
            listsChanges = true;
        }
        long now = clock.epochMillis();
        walk(tally -> {
            if (tally.group.durable()) {
                write(tally, now, out);
            }
        });
    }

    private void write(Tally tally, long nowMillis, DataOutput out) throws IOException {
        byte[] amounts;
        synchronized (this) {
            tally.unsaved = false;
            // Most rates have drained by now, and an empty one needs an entry only to replace an older one.
            if (!tally.journalled && tally.granted == 0 && tally.usedAt(nowMillis) == 0) {
                return;
            }
            tally.journalled = true;
            amounts = new byte[AMOUNTS_BYTES];
            ByteBuffer.wrap(amounts)
                    .putLong(tally.group.periodEndMillis)
                    // The calls that a crash ends stay charged only with what they had used.
                    .putDouble(tally.used - (double) tally.unspent())
                    .putDouble(tally.drainPerMilli)
                    .putLong(tally.drainedAtMillis)
                    .putLong(tally.granted);
        }
        out.write(tally.group.encodedId());
        out.writeUTF(tally.values);
        out.write(amounts);
    }
}
