package io.olc.app.status.cache;

import io.olc.boot.CacheReadings;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.pool.cache.CacheModel;
import io.olc.pool.cache.CacheStatus;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The prefix caches of a pool's healthy endpoints, taken together. */
public record PoolCache(List<CacheStatus> endpoints, boolean adaptive) {

    public static PoolCache of(Pool pool, CacheReadings readings) {
        return new PoolCache(
                pool.endpoints().stream()
                        .filter(Endpoint::healthy)
                        .map(endpoint -> readings.of(pool, endpoint))
                        .toList(),
                pool.config().queue().concurrency() instanceof QueueConfig.Adaptive);
    }

    /** Of the caches whose size is known. */
    public long tokens() {
        return sized().stream()
                .mapToLong(cache -> (long) cache.capacityTokens())
                .sum();
    }

    /** Null if no size is known, or the pool may not be following conversations. */
    @Nullable
    public Integer resident() {
        return adaptive && tokens() > 0
                ? sized().stream().mapToInt(CacheStatus::conversations).sum()
                : null;
    }

    public long residentTokens() {
        return sized().stream().mapToLong(CacheStatus::conversationTokens).sum();
    }

    public boolean anyOff() {
        return endpoints.stream().anyMatch(cache -> cache.capacityTokens() == 0);
    }

    public boolean anyUnsized() {
        return endpoints.stream().anyMatch(cache -> Double.isNaN(cache.capacityTokens()));
    }

    public boolean anyUntrusted() {
        return sized().stream().anyMatch(cache -> !cache.trusted());
    }

    public boolean hasLongConversations() {
        return endpoints.stream()
                .anyMatch(cache -> cache.conversations() > 0
                        && cache.conversationTokens() >= CacheModel.LONG_TOKENS * cache.conversations());
    }

    private List<CacheStatus> sized() {
        return endpoints.stream().filter(cache -> cache.capacityTokens() > 0).toList();
    }
}
