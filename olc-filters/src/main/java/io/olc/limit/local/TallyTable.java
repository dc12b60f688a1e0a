package io.olc.limit.local;

import io.olc.limit.Counter;
import io.olc.limit.Limit;
import io.olc.limit.QuotaCalendar;
import io.olc.model.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/**
 * Every live counter of a store: finds them, bounds their number and drops the idle. Its monitor guards them all, and
 * is never held for long.
 */
public class TallyTable {
    /** What a group may have however full the process is, so that one tenant's flood merges nobody else's counters. */
    static final int GUARANTEED_VALUES = 1000;

    /** A shared counter or a session takes about a quarter of this, and so they take about a quarter of the heap at most. */
    private static final int HEAP_BYTES_PER_COUNTER = 1024;

    final Clock clock;
    private final int maxTallies;
    private final BiFunction<TallyGroup, String, Tally> maker;
    private final Map<TallyGroup.Id, TallyGroup> groups = new ConcurrentHashMap<>();
    /** Every tally is either on the agenda or fresh. One sweep at a time holds the agenda's monitor. */
    private final SweepAgenda agenda = new SweepAgenda();

    private List<Tally> fresh = new ArrayList<>();
    private int size;
    private long weight;
    private long overflows;

    /** @param maxTallies past this, new {@code per} values share their tenant's spare counter */
    public TallyTable(Clock clock, int maxTallies, BiFunction<TallyGroup, String, Tally> maker) {
        this.clock = clock;
        this.maxTallies = maxTallies;
        this.maker = maker;
    }

    public static int maxForHeap() {
        return (int) Math.min(Integer.MAX_VALUE, Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_COUNTER);
    }

    /** The counter's tally, drained up to now. The caller holds the lock. */
    public Tally find(Counter counter, long nowMillis) {
        Limit limit = counter.limit();
        QuotaCalendar calendar = limit.calendar();
        QuotaCalendar.Period period = calendar == null ? QuotaCalendar.Period.FOREVER : calendar.at(nowMillis);
        TallyGroup group = group(
                new TallyGroup.Id(limit.owner().rule(), limit.name(), period.label(), counter.tenant()), limit.kind());
        group.periodEndMillis = period.endMillis();
        Tally tally = group.byValues.get(counter.values());
        if (tally == null) {
            boolean full = weight >= maxTallies && group.byValues.size() >= GUARANTEED_VALUES;
            overflows += full ? 1 : 0;
            tally = tally(group, full ? "" : counter.values());
        }
        tally.drain(nowMillis);
        tally.drainPerMilli = limit.drainPerMilli();
        return tally;
    }

    TallyGroup group(TallyGroup.Id id, Limit.Kind kind) {
        TallyGroup group = groups.get(id);
        if (group == null) {
            group = new TallyGroup(id, kind);
            groups.put(id, group);
        }
        return group;
    }

    Tally tally(TallyGroup group, String values) {
        return group.byValues.computeIfAbsent(values, absent -> {
            Tally tally = maker.apply(group, values);
            size++;
            weight += tally.weight();
            fresh.add(tally);
            return tally;
        });
    }

    Iterable<TallyGroup> groups() {
        return groups.values();
    }

    public synchronized int size() {
        return size;
    }

    /** How often a value had to share a counter because there were too many. */
    public synchronized long overflows() {
        return overflows;
    }

    /** Takes the lock for each tally in turn. */
    public void forEach(Consumer<Tally> action) {
        for (TallyGroup group : groups.values()) {
            for (Tally tally : group.byValues.values()) {
                synchronized (this) {
                    action.accept(tally);
                }
            }
        }
    }

    /** Drops what holds nothing, or belongs to a period that is over. Debt stays. Looks only at what is new or due. */
    public void sweep() {
        synchronized (agenda) {
            long now = clock.epochMillis();
            List<List<Tally>> due = agenda.takeDue(now);
            due.add(takeFresh());
            for (List<Tally> tallies : due) {
                for (Tally tally : tallies) {
                    dropOrPostpone(tally, now);
                }
            }
        }
    }

    private synchronized List<Tally> takeFresh() {
        List<Tally> taken = fresh;
        fresh = new ArrayList<>();
        return taken;
    }

    private synchronized void dropOrPostpone(Tally tally, long sweepMillis) {
        if (!tally.idle(clock.epochMillis())) {
            agenda.add(tally, sweepMillis, millisInUse(tally, sweepMillis));
            return;
        }
        TallyGroup group = tally.group;
        group.byValues.remove(tally.values);
        size--;
        weight -= tally.weight();
        if (group.byValues.isEmpty()) {
            groups.remove(group.id);
        }
    }

    /** For how long sweeps may pass over a tally that has just been found in use. */
    long millisInUse(Tally tally, long nowMillis) {
        return 0;
    }
}
