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

/** The counters of this process alone, which it saves. */
final class Tallies extends TallyTable implements Durable {
    /** How far the unsaved may outnumber the live. Only a disk that takes nothing lets dropped ones pile up so. */
    static final int MAX_UNSAVED_DROPPED = 10_000;

    private static final int AMOUNTS_BYTES = 5 * Long.BYTES;

    private List<Tally> unsaved = new ArrayList<>();
    private boolean changesForgotten;

    Tallies(Clock clock, long maxWeight) { super(clock, maxWeight, Tally::of);
    }

    /** The caller holds the lock. */
    void changed(Tally tally) {
        if (tally.group.durable() && !tally.unsaved) {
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
            unsaved.forEach(tally -> tally.unsaved = false);
            unsaved = new ArrayList<>();
            changesForgotten = true;
        }
    }

    @Override
    public synchronized void readEntry(DataInput in) throws IOException {
        TallyGroup.Id id = new TallyGroup.Id(in.readUTF(), in.readUTF(), in.readUTF(), in.readUTF());
        Limit.Kind kind = id.limit().startsWith("rate:") ? Limit.Kind.RATE : Limit.Kind.QUOTA;
        TallyGroup group = shelf(id.rule(), id.tenant()).group(id.limit(), id.period(), kind);
        Tally tally = tally(group, in.readUTF());
        group.periodEndMillis = in.readLong();
        // Reservations are part of this: the calls that a crash ended stay charged with them.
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
            if (changesForgotten) {
                changesForgotten = false;
                return false;
            }
            changed = unsaved;
            unsaved = new ArrayList<>();
        }
        long now = clock.epochMillis();
        for (Tally tally : changed) {
            write(tally, true, now, out);
        }
        return true;
    }

    @Override
    public void writeAll(DataOutput out) throws IOException {
        long now = clock.epochMillis();
        walk(tally -> {
            if (tally.group.durable()) {
                write(tally, false, now, out);
            }
        });
    }

    /** A tally that stays on the list of the unsaved must stay marked so. */
    private void write(Tally tally, boolean offTheList, long nowMillis, DataOutput out) throws IOException {
        byte[] amounts;
        synchronized (this) {
            tally.unsaved &= !offTheList;
            // Most rates have drained by now, and an empty one needs an entry only to replace an older one.
            if (!tally.journalled && tally.granted == 0 && tally.usedAt(nowMillis) == 0) {
                return;
            }
            tally.journalled = true;
            amounts = new byte[AMOUNTS_BYTES];
            ByteBuffer.wrap(amounts)
                    .putLong(tally.group.periodEndMillis)
                    .putDouble(tally.used)
                    .putDouble(tally.drainPerMilli)
                    .putLong(tally.drainedAtMillis)
                    .putLong(tally.granted);
        }
        out.write(tally.group.encodedId());
        out.writeUTF(tally.values);
        out.write(amounts);
    }
}
