package io.olc.app.mock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EngineTest {
    private static final long BLOCK_NANOS = 65_000L * Engine.BLOCK_TOKENS;

    private static final class Progress implements Engine.Listener {
        int tokens;
        int finishes;

        @Override
        public void onToken(int position) {
            assertThat(position).isEqualTo(tokens++);
        }

        @Override
        public void onFinish() {
            finishes++;
        }
    }

    private static long step(Engine engine) {
        long nanos = engine.beginStep();
        engine.endStep();
        return nanos;
    }

    private static long drain(Engine engine) {
        long nanos = 0;
        while (!engine.idle()) {
            nanos += step(engine);
        }
        return nanos;
    }

    private static long serve(Engine engine, Long... blocks) {
        engine.submit(blocks.length * Engine.BLOCK_TOKENS + 1, 1, List.of(blocks), new Progress());
        return drain(engine);
    }

    @Test
    void aCachedPrefixIsNotComputedAgain() {
        var engine = new Engine(EngineSettings.DEFAULT);
        long cold = serve(engine, 1L, 2L, 3L);
        assertThat(cold - serve(engine, 1L, 2L, 4L)).isEqualTo(2 * BLOCK_NANOS);
        assertThat(serve(engine, 5L, 2L, 3L)).isEqualTo(cold);
        assertThat(engine.kvUsage()).isZero();
    }

    @Test
    void theLeastRecentlyUsedPromptLosesItsEndFirst() {
        var engine = new Engine(EngineSettings.DEFAULT.withKvTokens(5 * Engine.BLOCK_TOKENS + 2));
        long cold = serve(engine, 1L, 2L);
        serve(engine, 3L, 4L);
        serve(engine, 1L, 2L);
        serve(engine, 5L, 6L);
        assertThat(cold - serve(engine, 3L, 4L)).isEqualTo(BLOCK_NANOS);
    }

    @Test
    void sequencesThatShareBlocksTakeRoomForThemOnce() {
        int prompt = 3 * Engine.BLOCK_TOKENS + 1;
        var engine = new Engine(EngineSettings.DEFAULT.withKvTokens(4 * Engine.BLOCK_TOKENS));
        Engine.Sequence first = engine.submit(prompt, 9, List.of(1L, 2L, 3L), new Progress());
        engine.submit(prompt, 9, List.of(1L, 2L, 3L), new Progress());
        engine.submit(prompt, 9, List.of(1L, 2L, 4L), new Progress());
        step(engine);

        assertThat(List.of(engine.running(), engine.waiting())).containsExactly(2, 1);
        assertThat(engine.kvUsage() * 4 * Engine.BLOCK_TOKENS).isEqualTo(prompt + 1);
        engine.abort(first);
        assertThat(engine.kvUsage() * 4 * Engine.BLOCK_TOKENS).isEqualTo(prompt);
    }

    @Test
    void aBlockInUseOutlivesNewerIdleOnes() {
        var engine = new Engine(EngineSettings.DEFAULT.withKvTokens(4 * Engine.BLOCK_TOKENS));
        engine.submit(Engine.BLOCK_TOKENS + 1, 100, List.of(1L), new Progress());
        for (long block : List.of(2L, 3L, 4L, 2L, 1L)) {
            engine.submit(Engine.BLOCK_TOKENS + 1, 1, List.of(block), new Progress());
            step(engine);
            assertThat(engine.hitTokens()).isEqualTo(block == 1 ? Engine.BLOCK_TOKENS : 0);
        }
    }

    @Test
    void promptsThatOutgrowTheCacheInTurnNeverHit() {
        var engine = new Engine(EngineSettings.DEFAULT.withKvTokens(4 * Engine.BLOCK_TOKENS + 2));
        for (long turn = 0; turn < 12; turn++) {
            serve(engine, turn % 4, 10 + turn % 4);
        }
        assertThat(engine.queriedTokens()).isEqualTo(12 * (2 * Engine.BLOCK_TOKENS + 1));
        assertThat(engine.hitTokens()).isZero();
    }

    @Test
    void aPromptsLastTokenIsAlwaysComputed() {
        var engine = new Engine(EngineSettings.DEFAULT);
        serve(engine, 1L, 2L);
        engine.submit(2 * Engine.BLOCK_TOKENS, 1, List.of(1L, 2L), new Progress());
        drain(engine);
        assertThat(engine.hitTokens()).isEqualTo(Engine.BLOCK_TOKENS);
    }

    @Test
    void aPreemptedSequenceIsLookedUpOnce() {
        var engine = new Engine(EngineSettings.DEFAULT.withKvTokens(1_300));
        engine.submit(600, 100, List.of(1L), new Progress());
        engine.submit(600, 100, List.of(2L), new Progress());
        drain(engine);
        assertThat(engine.preemptions()).isOne();
        assertThat(List.of(engine.queriedTokens(), engine.hitTokens())).containsExactly(1_200L, 0L);
    }

    @Test
    void withoutPrefixCachingNothingIsSavedOrCounted() {
        var engine = new Engine(EngineSettings.DEFAULT.withPrefixCaching(false));
        long cold = serve(engine, 1L, 2L);
        assertThat(serve(engine, 1L, 2L)).isEqualTo(cold);
        assertThat(engine.queriedTokens()).isZero();
    }

    @Test
    void aLongPromptIsReadInChunksAndStepsFollowTheFormula() {
        var engine = new Engine(EngineSettings.DEFAULT);
        var progress = new Progress();
        engine.submit(3_000, 3, progress);

        assertThat(step(engine)).isEqualTo(8_000_000 + 2_048 * 65_000 + 2_048 * 80);
        assertThat(progress.tokens).isZero();
        assertThat(step(engine)).isEqualTo(8_000_000 + 952 * 65_000 + 3_000 * 80);
        assertThat(progress.tokens).isOne();
        assertThat(step(engine)).isEqualTo(8_000_000 + 50_000 + 3_001 * 80);
        engine.setSpeed(2);
        assertThat(step(engine)).isEqualTo((8_000_000 + 50_000 + 3_002 * 80) / 2);
        assertThat(progress.finishes).isOne();
        assertThat(engine.idle()).isTrue();
    }

    @Test
    void theQueueIsServedInOrderAsSlotsFree() {
        var engine = new Engine(EngineSettings.DEFAULT.withMaxSequences(1));
        var second = new Progress();
        var third = new Progress();
        Engine.Sequence first = engine.submit(10, 100, new Progress());
        engine.submit(10, 100, second);
        engine.submit(10, 100, third);
        step(engine);
        assertThat(engine.waiting()).isEqualTo(2);

        engine.abort(first);
        step(engine);

        assertThat(List.of(second.tokens, third.tokens)).containsExactly(1, 0);
    }

    @Test
    void aFullCachePreemptsTheNewestWhichRepeatsNoToken() {
        var engine = new Engine(EngineSettings.DEFAULT.withKvTokens(100));
        var older = new Progress();
        var newer = new Progress();
        engine.submit(40, 50, older);
        engine.submit(40, 50, newer);
        while (older.finishes == 0) {
            step(engine);
        }
        assertThat(newer.tokens).isEqualTo(11);
        assertThat(engine.preemptions()).isOne();

        assertThat(step(engine)).isEqualTo(8_000_000 + 51 * 65_000 + 51 * 80);
        drain(engine);
        assertThat(newer.tokens).isEqualTo(50);
    }

    @Test
    void refusesWhatCouldNeverFit() {
        var engine = new Engine(EngineSettings.DEFAULT.withKvTokens(100));
        assertThatIllegalArgumentException().isThrownBy(() -> engine.submit(60, 41, new Progress()));
    }

    /** The lengths are the means of Azure's conversation and code traces. */
    @ParameterizedTest
    @CsvSource({"1155, 211, 8.2, 9.0", "2048, 28, 6.6, 7.2"})
    void capacityInCallsASecond(int input, int output, double least, double most) {
        var engine = new Engine(EngineSettings.DEFAULT);
        for (int i = 0; i < 2_000; i++) {
            engine.submit(input, output, new Progress());
        }
        assertThat(2_000 / (drain(engine) / 1e9)).isBetween(least, most);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5})
    void anyMixOfAbortsLeavesTheRestWholeAndNothingHeld(int seed) {
        record Call(Engine.Sequence sequence, Progress progress, int output) {}
        var random = new Random(seed);
        var engine = new Engine(new EngineSettings(64, 8, 300, 1));
        var kept = new ArrayList<Call>();
        for (int i = 0; i < 2_000; i++) {
            engine.beginStep();
            if (random.nextInt(8) == 0) {
                var progress = new Progress();
                int output = random.nextInt(100);
                kept.add(new Call(engine.submit(1 + random.nextInt(200), output, progress), progress, output));
            }
            if (random.nextInt(30) == 0 && !kept.isEmpty()) {
                engine.abort(kept.remove(random.nextInt(kept.size())).sequence());
            }
            assertThat(engine.kvUsage()).isBetween(0.0, 1.0);
            engine.endStep();
        }
        drain(engine);

        assertThat(engine.preemptions()).isPositive();
        assertThat(engine.kvUsage()).isZero();
        assertThat(kept).isNotEmpty().allSatisfy(call -> {
            assertThat(call.progress().tokens).isEqualTo(call.output());
            assertThat(call.progress().finishes).isOne();
        });
    }
}
