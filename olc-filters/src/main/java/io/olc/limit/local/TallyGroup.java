package io.olc.limit.local;

import io.olc.limit.Limit;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The counters of one limit, tenant and period. Changed under the store's lock; walked without it. */
public final class TallyGroup {
    public record Id(String rule, String limit, String period, String tenant) {}

    public final Id id;
    public final Limit.Kind kind;
    final Map<String, Tally> byValues = new ConcurrentHashMap<>(2);
    long periodEndMillis = Long.MAX_VALUE;

    TallyGroup(Id id, Limit.Kind kind) {
        this.id = id;
        this.kind = kind;
    }

    /** {@link Long#MAX_VALUE} if it has no end. */
    public long periodEndMillis() {
        return periodEndMillis;
    }

    /** Slots and sessions' windows end with the process. */
    boolean durable() {
        return kind == Limit.Kind.RATE || kind == Limit.Kind.QUOTA;
    }
}
