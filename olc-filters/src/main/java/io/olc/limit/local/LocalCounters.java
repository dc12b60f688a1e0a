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
final class LocalCounters extends CounterTable implements Durable {
    /** How far the unsaved may outnumber the live. Only a disk that takes nothing lets dropped ones pile up so. */
    static final int MAX_UNSAVED_DROPPED = 10_000;

    private static final int AMOUNTS_BYTES = 5 * Long.BYTES;

    private List<CounterState> unsaved = new ArrayList<>();

    /** False until {@link #writeAll} begins, and again once the list was given up. Counters' marks may then be stale. */
    private boolean listsChanges;

    LocalCounters(Clock clock, long maxWeight) {
        super(clock, maxWeight, CounterState::of);
    }

    /** The caller holds the lock. */
    void changed(CounterState state) {
        if (listsChanges && state.group.durable() && !state.unsaved) {
            state.unsaved = true;
            unsaved.add(state);
        }
    }

    /** Otherwise a restart would drain its entry at the old rate, and so bring back paid debt or forgive unpaid. */
    @Override
    void rateChanged(CounterState state) {
        if (state.journalled) {
            changed(state);
        }
    }

    @Override
    public void sweep() {
        super.sweep();
        boundUnsaved();
    }

    @Override
    long millisInUse(CounterState state, long nowMillis) {
        return state.millisInUse(nowMillis);
    }

    private synchronized void boundUnsaved() {
        if (unsaved.size() - size() > MAX_UNSAVED_DROPPED) {
            unsaved = new ArrayList<>();
            listsChanges = false;
        }
    }

    @Override
    public synchronized void readEntry(DataInput in) throws IOException {
        CounterGroup.Id id = new CounterGroup.Id(in.readUTF(), in.readUTF(), in.readUTF(), in.readUTF());
        Limit.Kind kind = id.limit().startsWith("rate:") ? Limit.Kind.RATE : Limit.Kind.QUOTA;
        CounterGroup group = tenantCounters(id.rule(), id.tenant()).group(id.limit(), id.period(), kind);
        String values = in.readUTF();
        CounterState known = group.tenantCounters.get(group, values);
        if (known != null && !known.journalled) {
            // A reload opened the directory while this counter was in use, so the entry is the older of the two.
            in.readFully(new byte[AMOUNTS_BYTES]);
            return;
        }
        CounterState state = state(group, values);
        group.periodEndMillis = in.readLong();
        state.used = in.readDouble();
        state.drainPerMilli = in.readDouble();
        state.drainedAtMillis = in.readLong();
        state.granted = in.readLong();
        state.journalled = true;
    }

    @Override
    public boolean writeChanges(DataOutput out) throws IOException {
        List<CounterState> changed;
        synchronized (this) {
            if (!listsChanges) {
                return false;
            }
            changed = unsaved;
            unsaved = new ArrayList<>();
        }
        long now = clock.epochMillis();
        for (CounterState state : changed) {
            write(state, now, out);
        }
        return true;
    }

    @Override
    public void writeAll(DataOutput out) throws IOException {
        // A change from here on is listed, unless its counter is still marked; the walk has then yet to write it.
        synchronized (this) {
            unsaved = new ArrayList<>();
            listsChanges = true;
        }
        long now = clock.epochMillis();
        walk(state -> {
            if (state.group.durable()) {
                write(state, now, out);
            }
        });
    }

    private void write(CounterState state, long nowMillis, DataOutput out) throws IOException {
        byte[] amounts;
        synchronized (this) {
            state.unsaved = false;
            // Most rates have drained by now, and an empty one needs an entry only to replace an older one.
            if (!state.journalled && state.granted == 0 && state.usedAt(nowMillis) == 0) {
                return;
            }
            state.journalled = true;
            amounts = new byte[AMOUNTS_BYTES];
            ByteBuffer.wrap(amounts)
                    .putLong(state.group.periodEndMillis)
                    // The calls that a crash ends stay charged only with what they had used.
                    .putDouble(state.used - (double) state.unspent())
                    .putDouble(state.drainPerMilli)
                    .putLong(state.drainedAtMillis)
                    .putLong(state.granted);
        }
        out.write(state.group.encodedId());
        out.writeUTF(state.values);
        out.write(amounts);
    }
}
