package io.olc.app.status;

import io.olc.boot.CacheReadings;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.pool.cache.CacheModel;
import io.olc.pool.cache.CacheStatus;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The prefix caches of a pool's healthy endpoints, taken together. */
record PoolCache(List<CacheStatus> endpoints, boolean adaptive) {

    static PoolCache of(Pool pool, CacheReadings readings) {
        return new PoolCache(
                pool.endpoints().stream()
                        .filter(Endpoint::healthy)
                        .map(endpoint -> readings.of(pool, endpoint))
                        .toList(),
                pool.config().queue().concurrency() instanceof QueueConfig.Adaptive);
    }

    /** Of the caches whose size is known. */
    long tokens() {
        return sized().stream()
                .mapToLong(cache -> (long) cache.capacityTokens())
                .sum();
    }

    /** Null if no size is known, or the pool may not be following conversations. */
    @Nullable
    Integer resident() {
        return adaptive && tokens() > 0
                ? sized().stream().mapToInt(CacheStatus::conversations).sum()
                : null;
    }

    long residentTokens() {
        return sized().stream().mapToLong(CacheStatus::conversationTokens).sum();
    }

    boolean anyOff() {
        return endpoints.stream().anyMatch(cache -> cache.capacityTokens() == 0);
    }

    boolean anyUnsized() {
        return endpoints.stream().anyMatch(cache -> Double.isNaN(cache.capacityTokens()));
    }

    boolean anyUntrusted() {
        return sized().stream().anyMatch(cache -> !cache.trusted());
    }

    boolean hasLongConversations() {
        return endpoints.stream()
                .anyMatch(cache -> cache.conversations() > 0
                        && cache.conversationTokens() >= CacheModel.LONG_TOKENS * cache.conversations());
    }

    private List<CacheStatus> sized() {
        return endpoints.stream().filter(cache -> cache.capacityTokens() > 0).toList();
    }
}
