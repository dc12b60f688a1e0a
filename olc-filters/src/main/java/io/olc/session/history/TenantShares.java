package io.olc.session.history;

import java.util.HashMap;
import java.util.Map;

/** What each tenant holds of a fixed room. A tenant that holds nothing has no entry. */
final class TenantShares {
    private final Map<String, Long> held = new HashMap<>();
    private long free;

    TenantShares(long room) {
        free = room;
    }

    synchronized long held(String tenant) {
        return held.getOrDefault(tenant, 0L);
    }

    /** What the tenant may add. Beside others, it may hold only as much as it leaves free. */
    synchronized long spare(String tenant, HistoryStore.Terms terms) {
        return Math.max(0, terms.soleTenant() ? free : (free - held(tenant)) / 2);
    }

    synchronized void take(String tenant, long bytes) {
        free -= bytes;
        held.compute(tenant, (name, before) -> {
            long after = bytes + (before == null ? 0 : before);
            return after == 0 ? null : after;
        });
    }

    void release(String tenant, long bytes) {
        take(tenant, -bytes);
    }
}
