package io.olc.limit.local;

import io.olc.limit.ClockWatch;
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
import org.apache.commons.lang3.function.FailableConsumer;

/**
 * Every live counter of a store: finds them, bounds their number and drops the idle. Its monitor guards them all, and
 * is never held for long.
 */
public class TallyTable {
    /** What a group may have however full the process is, so that one tenant's flood merges nobody else's counters. */
    static final int GUARANTEED_VALUES = 1000;

    /** About four times the size of a shared counter or a session, which keeps them to a quarter of the heap. */
    private static final int HEAP_BYTES_PER_COUNTER = 1024;

    private static final int MIN_SPARE_WEIGHT = 16 * GUARANTEED_VALUES;

    /** Each filter of overflowed values takes 32 KiB. */
    private static final int MAX_FILTERS = 256;

    /** A tenant's first counter under a rule brings tables of about this weight with it. */
    private static final int SHELF_WEIGHT = 4;

    final Clock clock;
    private final ClockWatch clockWatch;
    private final long maxWeight;
    private final BiFunction<TallyGroup, String, Tally> maker;
    private final Map<Shelf.Id, Shelf> shelves = new ConcurrentHashMap<>();
    /** Every tally is either on the agenda or fresh. One sweep at a time holds the agenda's monitor. */
    private final SweepAgenda agenda = new SweepAgenda();

    private List<Tally> fresh = new ArrayList<>();
    private int size;
    private long weight;
    private long overflows;
    private int filters;

    /** @param maxWeight past this sum of {@link Tally#weight}, new {@code per} values share their tenant's spare counter */
    public TallyTable(Clock clock, long maxWeight, BiFunction<TallyGroup, String, Tally> maker) {
        this.clock = clock;
        this.clockWatch = new ClockWatch(clock);
        this.maxWeight = maxWeight;
        this.maker = maker;
    }

    /** How many of the largest tallies the heap has room for. */
    public static long maxForHeap() {
        return Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_COUNTER;
    }

    /** The counter's tally, drained up to now. The caller holds the lock. */
    public Tally find(Counter counter, long nowMillis) {
        Limit limit = counter.limit();
        QuotaCalendar calendar = limit.calendar();
        QuotaCalendar.Period period = calendar == null ? QuotaCalendar.Period.FOREVER : calendar.at(nowMillis);
        TallyGroup group =
                shelf(limit.owner().rule(), counter.tenant()).group(limit.name(), period.label(), limit.kind());
        group.periodEndMillis = period.endMillis();
        Tally tally = group.shelf.get(group, counter.values());
        if (tally == null) {
            boolean full = weight >= maxWeight && group.size >= guaranteed();
            if (!counter.values().isEmpty() && (full || group.mayHaveOverflowed(counter.values()))) {
                overflows++;
                filters += group.noteOverflow(counter.values(), filters < MAX_FILTERS) ? 1 : 0;
                tally = tally(group, "");
            } else {
                tally = add(group, counter.values());
            }
        }
        tally.drain(nowMillis);
        if (tally.drainPerMilli != limit.drainPerMilli()) {
            tally.drainPerMilli = limit.drainPerMilli();
            rateChanged(tally);
        }
        return tally;
    }

    /** Many tenants' guarantees together could fill the heap, so past half as much again they are only an even share. */
    private long guaranteed() {
        boolean roomy = weight < maxWeight + Math.max(maxWeight / 2, MIN_SPARE_WEIGHT);
        return roomy ? GUARANTEED_VALUES : Math.min(GUARANTEED_VALUES, maxWeight / SHELF_WEIGHT / shelves.size());
    }

    /** Whether the counters are those of as many tenants as there is room for. */
    public boolean crowded() {
        return shelves.size() >= maxWeight / SHELF_WEIGHT;
    }

    /** The caller holds the lock. */
    void rateChanged(Tally tally) {}

    Shelf shelf(String rule, String tenant) {
        Shelf.Id id = new Shelf.Id(rule, tenant);
        Shelf shelf = shelves.get(id);
        return shelf == null ? shelves.computeIfAbsent(id, Shelf::new) : shelf;
    }

    Tally tally(TallyGroup group, String values) {
        Tally tally = group.shelf.get(group, values);
        return tally == null ? add(group, values) : tally;
    }

    private Tally add(TallyGroup group, String values) {
        Tally sibling = group.shelf.firstByValues.get(values);
        // One copy of the text serves them all.
        Tally tally = maker.apply(group, sibling == null ? values : sibling.values);
        group.shelf.add(tally);
        size++;
        weight += tally.weight();
        fresh.add(tally);
        return tally;
    }

    /** Without the lock. It meets every tally that is there throughout. */
    <E extends Exception> void walk(FailableConsumer<Tally, E> action) throws E {
        for (Shelf shelf : shelves.values()) {
            for (Tally first : shelf.firstByValues.values()) {
                for (Tally tally = first; tally != null; tally = tally.next) {
                    action.accept(tally);
                }
            }
        }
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
        walk(tally -> {
            synchronized (this) {
                action.accept(tally);
            }
        });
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
        if (!tally.idle(clock.epochMillis()) || periodMayReturn(tally)) {
            agenda.add(tally, sweepMillis, millisInUse(tally, sweepMillis));
            return;
        }
        Shelf shelf = tally.group.shelf;
        shelf.remove(tally);
        filters -= tally.group.size == 0 && tally.group.hasFilter() ? 1 : 0;
        size--;
        weight -= tally.weight();
        if (shelf.firstByValues.isEmpty()) {
            shelves.remove(shelf.id);
        }
    }

    /** Live counters come first: a table that is filling up keeps nothing for a clock that may come back. */
    private boolean periodMayReturn(Tally tally) {
        return (tally.used > 0 || tally.granted > 0)
                && tally.group.kind == Limit.Kind.QUOTA
                && weight < maxWeight / 2
                && !clockWatch.isOver(tally.group.periodEndMillis);
    }

    public ClockWatch clockWatch() {
        return clockWatch;
    }

    /** For how long sweeps may pass over a tally that has just been found in use. */
    long millisInUse(Tally tally, long nowMillis) {
        return 0;
    }
}
