package io.olc.limit;

import java.util.HashMap;
import java.util.Map;

/** Room for so many calls, of which a tenant gets a share. Thread-safe. */
public final class Places {
    private final Map<String, Integer> byTenant = new HashMap<>();
    private final int all;
    private final int perTenant;
    private int taken;

    public Places(int all, int perTenant) {
        this.all = all;
        this.perTenant = perTenant;
    }

    synchronized int taken() {
        return taken;
    }

    public synchronized boolean enter(String tenant) {
        if (taken >= all || byTenant.getOrDefault(tenant, 0) >= perTenant) {
            return false;
        }
        taken++;
        byTenant.merge(tenant, 1, Integer::sum);
        return true;
    }

    public synchronized void leave(String tenant) {
        taken--;
        byTenant.computeIfPresent(tenant, (name, calls) -> calls == 1 ? null : calls - 1);
    }
}
