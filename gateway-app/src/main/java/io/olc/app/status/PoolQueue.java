package io.olc.app.status;

import io.olc.model.settings.TenantConfig;
import io.olc.tenant.Caller;
import io.olc.tenant.TenantTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A pool's queue, and each tenant's share of it beside the weight that this replica's file gives the tenant. */
record PoolQueue(
        String pool,
        int inFlight,
        int queued,
        int waitingForTurn,
        @Nullable String heldBy,
        List<Share> shares) {

    /** @param share of what the pool served in the last minute, from 0 to 1 */
    record Share(String tenant, String priority, double weight, double share, int waiting) {}

    static PoolQueue of(String pool, PoolLoad load, TenantTable tenants) {
        List<Share> shares = load.tenants().stream()
                .map(tenant -> {
                    TenantConfig listed = tenants.entryOf(tenant.name());
                    return new Share(
                            tenant.name(),
                            (listed == null ? Caller.ANONYMOUS.priority() : listed.priority()).word(),
                            listed == null ? Caller.ANONYMOUS.weight() : listed.weight(),
                            (double) tenant.served() / (double) Math.max(1, load.served()),
                            tenant.waiting());
                })
                .toList();
        return new PoolQueue(pool, load.inFlight(), load.queued(), load.waitingForTurn(), load.heldBy(), shares);
    }
}
