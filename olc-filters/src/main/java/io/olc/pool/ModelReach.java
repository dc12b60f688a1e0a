package io.olc.pool;

import io.olc.pool.place.Reach;
import org.jspecify.annotations.Nullable;

/**
 * The endpoints of a pool that have a model.
 *
 * @param adapter one that the request names beside its model
 * @param mark of the only endpoint that will do, since it keeps the response that the call continues
 */
public record ModelReach(
        Pool pool,
        String model,
        @Nullable String adapter,
        @Nullable String mark,
        boolean waits) implements Reach<Endpoint> {
    @Override
    public boolean includes(Endpoint endpoint) {
        return (mark == null || mark.equals(endpoint.mark()))
                && pool.has(endpoint, model)
                && (adapter == null || pool.has(endpoint, adapter));
    }

    /** Its list of models tells whether it has an adapter, and whether it takes a tenant's cache salt. */
    @Override
    public boolean knows(Endpoint endpoint) {
        return endpoint.heard;
    }
}
