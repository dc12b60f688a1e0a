package io.olc.pool.schedule;

import static io.olc.model.Priority.BATCH;
import static io.olc.model.Priority.INTERACTIVE;
import static io.olc.pool.schedule.TestPool.job;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.adaptive.BackendLoad;
import io.olc.model.Priority;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.cache.Affinity;
import java.util.ArrayList;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LawTest {
    private final TestPool pool = new TestPool(QueueConfig.DEFAULT, "a");

    /** The backend has no metrics, and is as fast with many calls as with one. */
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "a CPU,                   true,  10000, 300,  100, 20000",
        "a busier CPU,            true,  10000, 300,  100,  3000",
        "a CPU unstreamed,        false, 10000, 300,  100,  3000",
        "a distant service,       true,   4000,  20,  200,   100",
        "embeddings,              false,  2000,   0,    0,    50",
        "long unstreamed calls,   false,   300,  40, 4000,  2000",
        "middling unstreamed ones, false,  300, 100,   50,   100"
    })
    void holdsNothingBeforeABackendThatKeepsUp(
            String backend, boolean stream, long firstMillis, long gapMillis, long tokens, long everyMillis) {
        var random = new Random(1);
        var running = new ArrayList<TestPool.Call>();
        int submitted = 0;
        while (submitted < 400) {
            if (random.nextDouble() < 50.0 / everyMillis) {
                var call = pool.submit(job(stream, 1, Affinity.NONE));
                assertThat(call.endpoint)
                        .as("call %d at %s", submitted++, backend)
                        .isNotNull();
                running.add(call);
            }
            pool.pass(50);
            running.removeIf(call -> {
                long generating = pool.millisSince(call.startedAt) - firstMillis;
                if (stream && generating >= 0) {
                    call.ticket.output(1 + generating / gapMillis);
                }
                boolean done = generating >= tokens * gapMillis;
                if (done) {
                    call.finish(tokens);
                }
                return done;
            });
        }
        assertThat(running).hasSizeLessThan(submitted);
    }

    @Test
    void silenceIsNotOverload() {
        for (int i = 0; i < 60; i++) {
            pool.submit();
            pool.pass(1_000);
        }
        assertThat(pool.started).hasSize(60);
    }

    @Test
    void aQueueAtTheBackendHoldsCallsUntilItAnswers() {
        var first = pool.submit();
        report(new BackendLoad(50, 10, 0.1), 1_000);
        var held = pool.submit();
        assertThat(held.endpoint).isNull();
        first.finish(1);
        assertThat(held.endpoint).isEqualTo("a");
    }

    @Test
    void aFullCacheHoldsCallsUntilMetricsGoStale() {
        pool.submit();
        report(new BackendLoad(Double.NaN, 10, 1), 1_000);
        var held = pool.submit();
        assertThat(held.ticket.waitReason()).isEqualTo(WaitReason.KV_CACHE);
        pool.pass(6_000);
        assertThat(held.endpoint).isEqualTo("a");
    }

    @Test
    void streamsThatWaitWhileOthersRunCloseTheWindowWithoutMetrics() {
        var running = pool.submit();
        pool.pass(500);
        running.ticket.output(1);
        for (int i = 0; i < 4; i++) {
            pool.submit();
        }
        for (int i = 2; i < 60; i++) {
            pool.pass(50);
            running.ticket.output(i);
        }
        assertThat(pool.submit().endpoint).isNull();
    }

    @ParameterizedTest
    @CsvSource({"false, true", "true, false"})
    void slowTokensCountUnlessTheClientIsBehind(boolean paused, boolean closes) {
        for (int i = 0; i < 10; i++) {
            pool.submit();
        }
        for (int token = 1; token < 40; token++) {
            for (var call : pool.started) {
                call.ticket.output(token);
                call.ticket.paused(paused && token >= 20);
            }
            pool.pass(token < 20 ? 50 : 500);
        }
        assertThat(pool.submit().ticket.waitReason()).isEqualTo(closes ? WaitReason.TOKEN_GAP : null);
    }

    @Test
    void batchLeavesHeadroomOnlyWhenThereAreOtherCalls() {
        var nearlyFull = new BackendLoad(0, 10, 0.85);
        pool.submit(BATCH);
        report(nearlyFull, 1_000);
        assertThat(pool.submit(BATCH).endpoint).isNotNull();
        pool.submit(INTERACTIVE);
        report(nearlyFull, 1_000);
        assertThat(pool.submit(BATCH).endpoint).isNull();
        assertThat(pool.submit(INTERACTIVE).endpoint).isNotNull();
    }

    @Test
    void aSilentStreamDoesNotShutAnIdleEndpoint() {
        var first = pool.submit();
        pool.pass(100);
        first.ticket.output(1);
        pool.submit(new Job("t", 1, Priority.STANDARD, 20_000, true, 1, 0, true, () -> Affinity.NONE, false));
        report(new BackendLoad(1, 1, 0.1), 250);
        var held = pool.submit();
        assertThat(held.endpoint).isNull();
        report(new BackendLoad(0, 1, 0.1), 9_500);
        assertThat(held.endpoint).isEqualTo("a");
    }

    @Test
    void headroomLeavesASmallServerRoomForOthers() {
        report(new BackendLoad(1, 4, 0.1), 1_000);
        pool.submit(INTERACTIVE).ticket.output(1);
        report(new BackendLoad(0, 1, 0.1), 10_000);
        for (int i = 0; i < 4; i++) {
            var call = pool.submit();
            if (call.endpoint != null) {
                call.ticket.output(1);
            }
        }
        assertThat(pool.scheduler.inFlight()).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({"0.1, 32", "0.89, 256"})
    void aLowerPlateauIsFewerSlotsUnlessTheCacheIsFull(double kvUsage, int slots) {
        report(new BackendLoad(1, 256, 0.1), 1_000);
        report(new BackendLoad(1, 32, kvUsage), 6_000);
        report(new BackendLoad(0, 0, 0), 6_000);
        for (int i = 0; i < 300; i++) {
            pool.submit();
        }
        assertThat(pool.started).hasSize(slots);
    }

    private void report(BackendLoad load, long millis) {
        for (long passed = 0; passed < millis; passed += 250) {
            pool.scheduler.observe("a", load, pool.clock.nanos());
            pool.pass(250);
        }
    }
}
