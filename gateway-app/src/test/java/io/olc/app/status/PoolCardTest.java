package io.olc.app.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.status.cache.PoolCache;
import io.olc.model.settings.Mode;
import io.olc.pool.cache.CacheStatus;
import java.util.List;
import org.junit.jupiter.api.Test;

class PoolCardTest {
    private static final CacheStatus AGENTS = new CacheStatus(100_000, true, 3, 90_000);

    private static PoolCache adaptive(CacheStatus... endpoints) {
        return new PoolCache(List.of(endpoints), true);
    }

    @Test
    void saysWhenTheCacheDoesNotWorkAsModelled() {
        assertThat(PoolCard.whyNoTurns(adaptive(AGENTS, new CacheStatus(100_000, false, 0, 0)), Mode.ENFORCE))
                .contains("finds far less");
    }

    @Test
    void saysWhatKeepsConversationsFromTakingTurns() {
        assertThat(PoolCard.whyNoTurns(adaptive(AGENTS, CacheStatus.UNKNOWN), Mode.ENFORCE))
                .contains("kv-tokens");
        assertThat(PoolCard.whyNoTurns(adaptive(AGENTS, new CacheStatus(0, false, 0, 0)), Mode.ENFORCE))
                .contains("prefix caching off");
        assertThat(PoolCard.whyNoTurns(adaptive(AGENTS), Mode.SHADOW)).contains("mode is enforce");
        assertThat(PoolCard.whyNoTurns(new PoolCache(List.of(AGENTS), false), Mode.ENFORCE))
                .contains("adaptive");
    }

    @Test
    void isSilentWhereTurnsWorkOrWouldNotHelp() {
        assertThat(PoolCard.whyNoTurns(adaptive(AGENTS), Mode.ENFORCE)).isNull();
        assertThat(PoolCard.whyNoTurns(adaptive(new CacheStatus(Double.NaN, false, 50, 50_000)), Mode.ENFORCE))
                .isNull();
    }

    @Test
    void aCacheOfUnknownSizeAddsNoResidents() {
        PoolCache cache = adaptive(AGENTS, new CacheStatus(Double.NaN, false, 500, 9_000_000));

        assertThat(cache)
                .returns(3, PoolCache::resident)
                .returns(90_000L, PoolCache::residentTokens)
                .returns(100_000L, PoolCache::tokens);
    }
}
