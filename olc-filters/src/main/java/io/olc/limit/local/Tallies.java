package io.olc.limit.local;

import io.olc.limit.Limit;
import io.olc.model.Clock;
import io.olc.state.Durable;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The counters of this process alone, which it saves. */
final class Tallies extends TallyTable implements Durable {
    /** How far the unsaved may outnumber the live. Only a disk that takes nothing lets dropped ones pile up so. */
    static final int MAX_UNSAVED_DROPPED = 10_000;

    private List<Tally> unsaved = new ArrayList<>();
    private boolean changesForgotten;

    Tallies(Clock clock, int maxTallies) {
        super(clock, maxTallies, Tally::of);
    }

    /** The caller holds the lock. */
    void changed(Tally tally) {
        if (tally.group.durable() && !tally.unsaved) {
            tally.unsaved = true;
            unsaved.add(tally);
        }
    }

    @Override
    public void sweep() {
        super.sweep();
        boundUnsaved();
    }

    private synchronized void boundUnsaved() {
        if (unsaved.size() - size() > MAX_UNSAVED_DROPPED) {
            takeUnsaved();
            changesForgotten = true;
        }
    }

    @Override
    public synchronized void readEntry(DataInput in) throws IOException {
        TallyGroup.Id id = new TallyGroup.Id(in.readUTF(), in.readUTF(), in.readUTF(), in.readUTF());
        TallyGroup group = group(id, id.limit().startsWith("rate:") ? Limit.Kind.RATE : Limit.Kind.QUOTA);
        Tally tally = tally(group, in.readUTF());
        group.periodEndMillis = in.readLong();
        // Reservations are part of this: the calls that a crash ended stay charged with them.
        tally.used = in.readDouble();
        tally.drainPerMilli = in.readDouble();
        tally.drainedAtMillis = in.readLong();
        tally.granted = in.readLong();
    }

    @Override
    public boolean writeChanges(DataOutput out) throws IOException {
        List<Tally> changed;
        synchronized (this) {
            changed = takeUnsaved();
            if (changesForgotten) {
                changesForgotten = false;
                return false;
            }
        }
        for (Tally tally : changed) {
            write(tally, out);
        }
        return true;
    }

    @Override
    public void writeAll(DataOutput out) throws IOException {
        // What is unsaved stays so: this is one copy of two, and the other may have been written before a change.
        for (TallyGroup group : groups()) {
            if (group.durable()) {
                for (Tally tally : group.byValues.values()) {
                    write(tally, out);
                }
            }
        }
    }

    private synchronized List<Tally> takeUnsaved() {
        List<Tally> taken = unsaved;
        unsaved = new ArrayList<>();
        taken.forEach(tally -> tally.unsaved = false);
        return taken;
    }

    private void write(Tally tally, DataOutput out) throws IOException {
        long periodEndMillis;
        double used;
        double drainPerMilli;
        long drainedAtMillis;
        long granted;
        synchronized (this) {
            periodEndMillis = tally.group.periodEndMillis;
            used = tally.used;
            drainPerMilli = tally.drainPerMilli;
            drainedAtMillis = tally.drainedAtMillis;
            granted = tally.granted;
        }
        TallyGroup.Id id = tally.group.id;
        for (String part : List.of(id.rule(), id.limit(), id.period(), id.tenant(), tally.values)) {
            out.writeUTF(part);
        }
        out.writeLong(periodEndMillis);
        out.writeDouble(used);
        out.writeDouble(drainPerMilli);
        out.writeLong(drainedAtMillis);
        out.writeLong(granted);
    }
}
