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
public class CounterTable {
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
    private final BiFunction<CounterGroup, String, CounterState> maker;
    private final Map<TenantCounters.Id, TenantCounters> countersByTenant = new ConcurrentHashMap<>();
    /** Every counter is either on the schedule or fresh. One sweep at a time holds the schedule's monitor. */
    private final SweepSchedule schedule = new SweepSchedule();

    private List<CounterState> fresh = new ArrayList<>();
    private int size;
    private long weight;
    private long overflows;
    private int filters;

    /** @param maxWeight past this sum of {@link CounterState#weight}, new {@code per} values share their tenant's spare counter */
    public CounterTable(Clock clock, long maxWeight, BiFunction<CounterGroup, String, CounterState> maker) {
        this.clock = clock;
        this.clockWatch = new ClockWatch(clock);
        this.maxWeight = maxWeight;
        this.maker = maker;
    }

    /** How many of the largest counters the heap has room for. */
    public static long maxForHeap() {
        return Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_COUNTER;
    }

    /** The counter's state, drained up to now. The caller holds the lock. */
    public CounterState find(Counter counter, long nowMillis) {
        Limit limit = counter.limit();
        QuotaCalendar calendar = limit.calendar();
        QuotaCalendar.Period period = calendar == null ? QuotaCalendar.Period.FOREVER : calendar.at(nowMillis);
        CounterGroup group = tenantCounters(limit.owner().rule(), counter.tenant())
                .group(limit.name(), period.label(), limit.kind());
        group.periodEndMillis = period.endMillis();
        CounterState state = group.tenantCounters.get(group, counter.values());
        if (state == null) {
            boolean full = weight >= maxWeight && group.size >= guaranteed();
            if (!counter.values().isEmpty() && (full || group.mayHaveOverflowed(counter.values()))) {
                overflows++;
                filters += group.noteOverflow(counter.values(), filters < MAX_FILTERS) ? 1 : 0;
                state = state(group, "");
            } else {
                state = add(group, counter.values());
            }
        }
        state.drain(nowMillis);
        if (state.drainPerMilli != limit.drainPerMilli()) {
            state.drainPerMilli = limit.drainPerMilli();
            rateChanged(state);
        }
        return state;
    }

    /** Many tenants' guarantees together could fill the heap, so past half as much again they are only an even share. */
    private long guaranteed() {
        boolean roomy = weight < maxWeight + Math.max(maxWeight / 2, MIN_SPARE_WEIGHT);
        return roomy
                ? GUARANTEED_VALUES
                : Math.min(GUARANTEED_VALUES, maxWeight / SHELF_WEIGHT / countersByTenant.size());
    }

    /** Whether the counters are those of as many tenants as there is room for. */
    public boolean crowded() {
        return countersByTenant.size() >= maxWeight / SHELF_WEIGHT;
    }

    /** The caller holds the lock. */
    void rateChanged(CounterState state) {}

    TenantCounters tenantCounters(String rule, String tenant) {
        TenantCounters.Id id = new TenantCounters.Id(rule, tenant);
        TenantCounters tenantCounters = countersByTenant.get(id);
        return tenantCounters == null ? countersByTenant.computeIfAbsent(id, TenantCounters::new) : tenantCounters;
    }

    CounterState state(CounterGroup group, String values) {
        CounterState state = group.tenantCounters.get(group, values);
        return state == null ? add(group, values) : state;
    }

    private CounterState add(CounterGroup group, String values) {
        CounterState sibling = group.tenantCounters.firstByValues.get(values);
        // One copy of the text serves them all.
        CounterState state = maker.apply(group, sibling == null ? values : sibling.values);
        group.tenantCounters.add(state);
        size++;
        weight += state.weight();
        fresh.add(state);
        return state;
    }

    /** Without the lock. It meets every counter that is there throughout. */
    <E extends Exception> void walk(FailableConsumer<CounterState, E> action) throws E {
        for (TenantCounters tenantCounters : countersByTenant.values()) {
            for (CounterState first : tenantCounters.firstByValues.values()) {
                for (CounterState state = first; state != null; state = state.next) {
                    action.accept(state);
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

    /** Takes the lock for each counter in turn. */
    public void forEach(Consumer<CounterState> action) {
        walk(state -> {
            synchronized (this) {
                action.accept(state);
            }
        });
    }

    /** Drops what holds nothing, or belongs to a period that is over. Debt stays. Looks only at what is new or due. */
    public void sweep() {
        synchronized (schedule) {
            long now = clock.epochMillis();
            List<List<CounterState>> due = schedule.takeDue(now);
            due.add(takeFresh());
            for (List<CounterState> states : due) {
                for (CounterState state : states) {
                    dropOrPostpone(state, now);
                }
            }
        }
    }

    private synchronized List<CounterState> takeFresh() {
        List<CounterState> taken = fresh;
        fresh = new ArrayList<>();
        return taken;
    }

    private synchronized void dropOrPostpone(CounterState state, long sweepMillis) {
        if (!state.idle(clock.epochMillis()) || periodMayReturn(state)) {
            schedule.add(state, sweepMillis, millisInUse(state, sweepMillis));
            return;
        }
        TenantCounters tenantCounters = state.group.tenantCounters;
        tenantCounters.remove(state);
        filters -= state.group.size == 0 && state.group.hasFilter() ? 1 : 0;
        size--;
        weight -= state.weight();
        if (tenantCounters.firstByValues.isEmpty()) {
            countersByTenant.remove(tenantCounters.id);
        }
    }

    /** Live counters come first: a table that is filling up keeps nothing for a clock that may come back. */
    private boolean periodMayReturn(CounterState state) {
        return (state.used > 0 || state.granted > 0)
                && state.group.kind == Limit.Kind.QUOTA
                && weight < maxWeight / 2
                && !clockWatch.isOver(state.group.periodEndMillis);
    }

    public ClockWatch clockWatch() {
        return clockWatch;
    }

    /** For how long sweeps may pass over a counter that has just been found in use. */
    long millisInUse(CounterState state, long nowMillis) {
        return 0;
    }
}
