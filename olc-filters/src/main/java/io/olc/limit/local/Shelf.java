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
final class Shelf {
    record Id(String rule, String tenant) {}

    final Id id;
    final Map<String, Tally> firstByValues = new ConcurrentHashMap<>(2);
    private final List<TallyGroup> groups = new ArrayList<>(2);

    Shelf(Id id) {
        this.id = id;
    }

    TallyGroup group(String limit, String period, Limit.Kind kind) {
        for (TallyGroup group : groups) {
            if (group.id.limit().equals(limit) && group.id.period().equals(period)) {
                return group;
            }
        }
        TallyGroup group = new TallyGroup(this, new TallyGroup.Id(id.rule, limit, period, id.tenant), kind);
        groups.add(group);
        return group;
    }

    @Nullable
    Tally get(TallyGroup group, String values) {
        Tally tally = firstByValues.get(values);
        while (tally != null && !tally.group.equals(group)) {
            tally = tally.next;
        }
        return tally;
    }

    void add(Tally tally) {
        tally.group.size++;
        Tally last = firstByValues.putIfAbsent(tally.values, tally);
        if (last != null) {
            for (Tally later = last.next; later != null; later = later.next) {
                last = later;
            }
            last.next = tally;
        }
    }

    /** Leaves the tally's own link, which a walk may be about to follow. */
    void remove(Tally tally) {
        firstByValues.computeIfPresent(tally.values, (values, first) -> without(tally, first));
        if (--tally.group.size == 0) {
            groups.remove(tally.group);
        }
    }

    private static @Nullable Tally without(Tally gone, Tally first) {
        if (first.equals(gone)) {
            return first.next;
        }
        for (Tally tally = first; tally != null; tally = tally.next) {
            if (gone.equals(tally.next)) {
                tally.next = gone.next;
            }
        }
        return first;
    }
}
