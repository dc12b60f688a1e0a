package io.olc.pool.schedule;

import io.olc.model.Priority;
import io.olc.pool.cache.Affinity;
import java.util.function.Supplier;

/**
 * A call, as a pool's scheduler sees it.
 *
 * @param weight the tenant's share of a busy pool within the priority
 * @param inputTokens an estimate
 * @param retries how often its client says that it has sent it before
 * @param repeatable whether running it again has no effect but its cost, so that it may be taken back
 * @param affinity asked only when the answer can matter
 * @param onlyIfIdle whether it starts only where it slows no other call, and is else shed at once
 */
public record Job(
        String tenant,
        double weight,
        Priority priority,
        long inputTokens,
        boolean stream,
        long bodyBytes,
        int retries,
        boolean repeatable,
        Supplier<Affinity> affinity,
        boolean onlyIfIdle) {

    /** The official SDKs' default. */
    private static final int USUAL_RETRIES = 2;

    boolean likelyLastAttempt() {
        return retries >= USUAL_RETRIES;
    }
}
