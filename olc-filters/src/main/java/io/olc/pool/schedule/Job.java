package io.olc.pool.schedule;

import io.olc.model.Priority;
import java.util.function.Supplier;

/**
 * A call, as a pool's scheduler sees it.
 *
 * @param weight the tenant's share of a busy pool within the priority
 * @param inputTokens an estimate
 * @param affinity asked only when there are endpoints to choose between
 */
public record Job(
        String tenant,
        double weight,
        Priority priority,
        long inputTokens,

        boolean stream,
        long bodyBytes,
        Supplier<Affinity> affinity) {}
