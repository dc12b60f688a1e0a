package io.olc.boot;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.olc.model.Clock;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.pool.cache.CacheStatus;
import java.time.Duration;

/** Each endpoint's cache status, at most a second old. A reading holds up the pool's scheduler, so all who look share one. */
public final class CacheReadings {
    private final Cache<Endpoint, CacheStatus> recent;

    CacheReadings(Clock clock) {
        recent = Caffeine.newBuilder()
                .weakKeys()
                .expireAfterWrite(Duration.ofSeconds(1))
                .ticker(clock::nanos)
                .executor(Runnable::run)
                .build();
    }

    /** Not for an event loop. */
    public CacheStatus of(Pool pool, Endpoint endpoint) {
        return recent.get(endpoint, pool.scheduler()::cache);
    }
}
