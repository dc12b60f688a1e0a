package io.olc.app.status.cache;

import io.olc.adaptive.BackendCache;
import io.olc.boot.CacheReadings;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/** Turns the backends' running totals into what happened since the last sample. Not thread-safe. */
public final class CacheSampler {
    private final CacheReadings readings;
    private Map<Endpoint, BackendCache> before = Map.of();

    public CacheSampler(CacheReadings readings) {
        this.readings = readings;
    }

    /** By pool, for those whose cache is known. */
    public Map<String, CacheSample> sample(Collection<Pool> pools) {
        Map<String, CacheSample> samples = new HashMap<>();
        Map<Endpoint, BackendCache> totals = new HashMap<>();
        for (Pool pool : pools) {
            long queriedTokens = 0;
            long hitTokens = 0;
            for (Endpoint endpoint : pool.endpoints()) {
                BackendCache now = endpoint.lastCache();
                BackendCache then = before.getOrDefault(endpoint, BackendCache.UNKNOWN);
                totals.put(endpoint, now);
                // False if either is unknown, or the backend has restarted.
                if (now.queriedTokens() >= then.queriedTokens() && now.hitTokens() >= then.hitTokens()) {
                    queriedTokens += (long) (now.queriedTokens() - then.queriedTokens());
                    hitTokens += (long) (now.hitTokens() - then.hitTokens());
                }
            }
            PoolCache cache = PoolCache.of(pool, readings);
            if (cache.tokens() > 0 || queriedTokens > 0) {
                samples.put(
                        pool.name(),
                        new CacheSample(
                                queriedTokens,
                                hitTokens,
                                cache.resident(),
                                pool.scheduler().waitingForTurn()));
            }
        }
        before = totals;
        return samples;
    }
}
