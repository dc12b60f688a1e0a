package io.olc.limit.local;

import io.olc.limit.Counter;
import io.olc.limit.Limit;
import io.olc.limit.QuotaCalendar;
import io.olc.model.Clock;
import io.olc.state.Durable;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Every live counter: finds them, bounds their number, drops the drained and saves the rest. Its monitor guards them
 * all, and is never held for longer than one counter's or one call's work.
 */
final class Tallies implements Durable {
    /** What a group may have however full the process is, so that one tenant's flood merges nobody else's counters. */
    static final int GUARANTEED_VALUES = 1000;

    /** Keeps a period's usage a little past its end, in case the clock is stepped back. */
    private static final long GRACE_MILLIS = 60_000;

    /** How far the unsaved may outnumber the live. Only a disk that takes nothing lets dropped ones pile up so. */
    static final int MAX_UNSAVED_DROPPED = 10_000;

    private final Clock clock;
    private final int maxTallies;
    private final Map<TallyGroup.Id, TallyGroup> groups = new ConcurrentHashMap<>();
    private List<Tally> unsaved = new ArrayList<>();
    private boolean changesForgotten;
    private int size;
    private long overflows;

    Tallies(Clock clock, int maxTallies) {
        this.clock = clock;
        this.maxTallies = maxTallies;
    }

    /** The counter's tally, drained up to now. The caller holds the lock. */
    Tally find(Counter counter, long nowMillis) {
        Limit limit = counter.limit();
        QuotaCalendar calendar = limit.calendar();
        QuotaCalendar.Period period = calendar == null ? QuotaCalendar.Period.FOREVER : calendar.at(nowMillis);
        TallyGroup group = group(
                new TallyGroup.Id(limit.owner().rule(), limit.name(), period.label(), counter.tenant()),
                limit.kind() != Limit.Kind.CONCURRENCY);
        group.periodEndMillis = period.endMillis();
        Tally tally = group.byValues.get(counter.values());
        if (tally == null) {
            boolean full = size >= maxTallies && group.byValues.size() >= GUARANTEED_VALUES;
            overflows += full ? 1 : 0;
            tally = tally(group, full ? "" : counter.values());
        }
        tally.drain(nowMillis);
        tally.drainPerMilli = limit.drainPerMilli();
        return tally;
    }

    private TallyGroup group(TallyGroup.Id id, boolean durable) {
        TallyGroup group = groups.get(id);
        if (group == null) {
            group = new TallyGroup(id, durable);
            groups.put(id, group);
        }
        return group;
    }

    private Tally tally(TallyGroup group, String values) {
        return group.byValues.computeIfAbsent(values, absent -> {
            size++;
            return new Tally(group, values);
        });
    }

    /** The caller holds the lock. */
    void changed(Tally tally) {
        if (tally.group.durable && !tally.unsaved) {
            tally.unsaved = true;
            unsaved.add(tally);
        }
    }

    synchronized int size() {
        return size;
    }

    synchronized long overflows() {
        return overflows;
    }

    /** Drops what holds nothing, or belongs to a period that is over. Debt stays. */
    void sweep() {
        for (TallyGroup group : groups.values()) {
            for (Tally tally : group.byValues.values()) {
                dropIfIdle(tally);
            }
            synchronized (this) {
                groups.computeIfPresent(group.id, (id, same) -> same.byValues.isEmpty() ? null : same);
            }
        }
        boundUnsaved();
    }

    private synchronized void boundUnsaved() {
        if (unsaved.size() - size > MAX_UNSAVED_DROPPED) {
            takeUnsaved();
            changesForgotten = true;
        }
    }

    private synchronized void dropIfIdle(Tally tally) {
        long now = clock.epochMillis();
        tally.drain(now);
        boolean over = tally.used == 0 || now - GRACE_MILLIS > tally.group.periodEndMillis;
        if (tally.holders == 0 && over && tally.group.byValues.remove(tally.values, tally)) {
            size--;
        }
    }

    @Override
    public synchronized void readEntry(DataInput in) throws IOException {
        TallyGroup group = group(new TallyGroup.Id(in.readUTF(), in.readUTF(), in.readUTF(), in.readUTF()), true);
        Tally tally = tally(group, in.readUTF());
        group.periodEndMillis = in.readLong();
        // Reservations are part of this: the calls that a crash ended stay charged with them.
        tally.used = in.readDouble();
        tally.drainPerMilli = in.readDouble();
        tally.drainedAtMillis = in.readLong();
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
        for (TallyGroup group : groups.values()) {
            if (group.durable) {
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
        synchronized (this) {
            periodEndMillis = tally.group.periodEndMillis;
            used = tally.used;
            drainPerMilli = tally.drainPerMilli;
            drainedAtMillis = tally.drainedAtMillis;
        }
        TallyGroup.Id id = tally.group.id;
        for (String part : List.of(id.rule(), id.limit(), id.period(), id.tenant(), tally.values)) {
            out.writeUTF(part);
        }
        out.writeLong(periodEndMillis);
        out.writeDouble(used);
        out.writeDouble(drainPerMilli);
        out.writeLong(drainedAtMillis);
    }
}
