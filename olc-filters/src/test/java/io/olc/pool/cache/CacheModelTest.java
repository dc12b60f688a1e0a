package io.olc.pool.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.olc.adaptive.BackendCache;
import java.util.ArrayList;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CacheModelTest {
    private final CacheModel cache = new CacheModel();
    private long now;
    private int systemTokens;

    CacheModelTest() {
        cache.bound(4_096);
        cache.capacity().configure(100_000L);
    }

    @Test
    void knowsAConversationAsItGrows() {
        turn(1, 20_000);
        assertThat(match(1, 45_000).cachedTokens()).isCloseTo(20_000, withinPercentage(1));
        assertThat(match(1, 45_000).keptShare()).isEqualTo(1);
        assertThat(match(2, 45_000).continued()).isNull();
    }

    @Test
    void dropsTheEndOfTheLeastRecentlyUsed() {
        turn(1, 40_000);
        turn(2, 40_000);
        turn(1, 40_000);
        turn(3, 30_000);
        assertThat(match(1, 40_000).keptShare()).isEqualTo(1);
        assertThat(match(2, 40_000).keptShare()).isEqualTo(0.75);
    }

    @Test
    void recognisesAConversationThatWasEvicted() {
        turn(1, 60_000);
        turn(2, 100_000);
        assertThat(match(1, 61_000).cachedTokens()).isZero();
        assertThat(match(1, 61_000).continued()).isNotNull();
    }

    @Test
    void aTurnThatFailsLeavesItsConversationCached() {
        turn(1, 20_000);
        cache.end(cache.begin(TestPrompts.of(1, 21_000, 0), 21_000, match(1, 21_000), true), 0, 0, now);
        assertThat(match(1, 21_000).cachedTokens()).isCloseTo(20_000, withinPercentage(1));
    }

    @Test
    void countsASharedBeginningOnce() {
        systemTokens = 15_000;
        for (int conversation = 1; conversation <= 3; conversation++) {
            turn(conversation, 40_000);
        }
        assertThat(match(1, 40_000).keptShare()).isEqualTo(1);
        assertThat(match(9, 40_000).continued()).isNull();
        assertThat(match(9, 40_000).cachedTokens()).isBetween(12_000L, 15_000L);
    }

    @Test
    void protectsOnlyPromptsThatWereContinued() {
        turn(1, 50_000);
        turn(2, 50_000);
        turn(2, 50_000);
        now += 7;
        assertThat(cache.idleNanosOfVictim(match(3, 50_000), 50_000, now)).isInfinite();
        assertThat(cache.idleNanosOfVictim(match(3, 60_000), 60_000, now)).isEqualTo(7);
    }

    @Test
    void forgetsTheOldestPastItsBound() {
        cache.capacity().configure(null);
        for (int conversation = 0; conversation < 10_000; conversation++) {
            turn(conversation, 20_000);
        }
        assertThat(IntStream.range(0, 10_000)
                        .filter(each -> match(each, 20_000).continued() != null)
                        .count())
                .isBetween(100L, 4_096L / 20);
        assertThat(match(9_999, 20_000).continued()).isNotNull();
    }

    @Test
    void shortCallsAgeTheCacheAndTakeNoMemory() {
        turn(1, 50_000);
        for (int i = 0; i < 6_000; i++) {
            cache.end(cache.begin(Affinity.NONE, 10, cache.match(Affinity.NONE, 10), false), 10, 0, now);
        }
        assertThat(match(1, 50_000).keptShare()).isEqualTo(0.8);
    }

    @ParameterizedTest
    @CsvSource({"1, true", "0.3, false"})
    void isTrustedWhileTheBackendFindsWhatWasForetold(double found, boolean trusted) {
        double hits = 0;
        for (int i = 0; i < 1_000; i++) {
            hits += found * match(1, 10_000).cachedTokens();
            turn(1, 10_000);
            cache.capacity().observe(new BackendCache(100_000, 0, hits));
        }
        assertThat(cache.status().trusted()).isEqualTo(trusted);
    }

    @Test
    void neverHoldsMoreThanItsCapacityAtRest() {
        var random = new Random(1);
        var running = new ArrayList<CachedPrompt>();
        systemTokens = 5_000;
        for (int i = 0; i < 20_000; i++) {
            int tokens = 1 + random.nextInt(40_000);
            Affinity prompt = TestPrompts.of(random.nextInt(20), tokens, systemTokens);
            CacheModel.Match match = cache.match(prompt, tokens);
            assertThat(match.cachedTokens()).isBetween(0L, (long) tokens);
            running.add(cache.begin(prompt, tokens, match, true));
            while (!running.isEmpty() && random.nextInt(3) > 0) {
                cache.end(
                        running.remove(random.nextInt(running.size())),
                        random.nextInt(40_000),
                        random.nextInt(100),
                        now++);
            }
            assertThat(!running.isEmpty() || cache.status().conversationTokens() <= 100_000)
                    .isTrue();
        }
    }

    private CacheModel.Match match(int conversation, int tokens) {
        return cache.match(TestPrompts.of(conversation, tokens, systemTokens), tokens);
    }

    private void turn(int conversation, int tokens) {
        CacheModel.Match match = match(conversation, tokens);
        cache.end(
                cache.begin(
                        TestPrompts.of(conversation, tokens, systemTokens), tokens, match, match.continued() != null),
                tokens,
                0,
                now);
    }
}
