package io.olc.limit.local;

import io.olc.limit.Limit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The counters of one rule and tenant. Those of the same values are chained, so that a call finds all of a rule's limits
 * in one place in memory. Changed under the store's lock; walked without it.
 */
final class TenantCounters {
    record Id(String rule, String tenant) {}

    final Id id;
    final Map<String, CounterState> firstByValues = new ConcurrentHashMap<>(2);
    private final List<CounterGroup> groups = new ArrayList<>(2);

    TenantCounters(Id id) {
        this.id = id;
    }

    CounterGroup group(String limit, String period, Limit.Kind kind) {
        for (CounterGroup group : groups) {
            if (group.id.limit().equals(limit) && group.id.period().equals(period)) {
                return group;
            }
        }
        CounterGroup group = new CounterGroup(this, new CounterGroup.Id(id.rule, limit, period, id.tenant), kind);
        groups.add(group);
        return group;
    }

    @Nullable
    CounterState get(CounterGroup group, String values) {
        CounterState state = firstByValues.get(values);
        while (state != null && !state.group.equals(group)) {
            state = state.next;
        }
        return state;
    }

    void add(CounterState state) {
        state.group.size++;
        CounterState last = firstByValues.putIfAbsent(state.values, state);
        if (last != null) {
            for (CounterState later = last.next; later != null; later = later.next) {
                last = later;
            }
            last.next = state;
        }
    }

    /** Leaves the counter's own link, which a walk may be about to follow. */
    void remove(CounterState state) {
        firstByValues.computeIfPresent(state.values, (values, first) -> without(state, first));
        if (--state.group.size == 0) {
            groups.remove(state.group);
        }
    }

    private static @Nullable CounterState without(CounterState gone, CounterState first) {
        if (first.equals(gone)) {
            return first.next;
        }
        for (CounterState state = first; state != null; state = state.next) {
            if (gone.equals(state.next)) {
                state.next = gone.next;
            }
        }
        return first;
    }
}
