package io.olc.app.status.cache;

import org.jspecify.annotations.Nullable;

/**
 * A pool's prefix caches in one second.
 *
 * @param queriedTokens the prompt tokens that its backends looked up, and {@code hitTokens} those that they found
 * @param resident its conversations that are in a cache; null if the gateway cannot tell
 * @param waiting its calls that wait for a turn
 */
public record CacheSample(
        long queriedTokens, long hitTokens, @Nullable Integer resident, int waiting) {}
