package io.olc.limit.local;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The counters of one limit, tenant and period. Changed under the store's lock; walked without it. */
final class TallyGroup {
    record Id(String rule, String limit, String period, String tenant) {}

    final Id id;
    final Map<String, Tally> byValues = new ConcurrentHashMap<>(2);
    /** Slots end with the process; all else is saved. */
    final boolean durable;

    long periodEndMillis = Long.MAX_VALUE;

    TallyGroup(Id id, boolean durable) {
        this.id = id;
        this.durable = durable;
    }
}
