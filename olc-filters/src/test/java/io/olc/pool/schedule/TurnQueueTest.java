package io.olc.pool.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.adaptive.BackendCache;
import io.olc.model.Priority;
import io.olc.model.Usage;
import io.olc.model.settings.Mode;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.cache.TestPrompts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The cache holds three conversations, of which 1 and 2 run and 3 has just paused. 4 and 5 have been evicted. */
class TurnQueueTest {
    private static final int TOKENS = 30_000;

    private final TestPool pool = new TestPool(QueueConfig.DEFAULT, "a");
    private final List<TestPool.Call> running = new ArrayList<>();

    TurnQueueTest() {
        pool.scheduler.observe("a", new BackendCache(3 * TOKENS, Double.NaN, Double.NaN));
        for (int conversation : List.of(4, 5, 1, 2, 3, 4, 5, 1, 2, 3)) {
            read(conversation).finish(0);
        }
        running.add(read(1));
        running.add(read(2));
        read(3).finish(0);
    }

    @Test
    void anEvictedConversationWaitsUntilAPauseHasCostMoreThanTheSwap() {
        var cold = submit(4, Priority.STANDARD);
        pool.pass(3_000);
        assertThat(cold.endpoint).isNull();
        assertThat(cold.ticket.waitReason()).isEqualTo(WaitReason.TURN);
        pool.pass(3_000);
        assertThat(cold.endpoint).isEqualTo("a");
    }

    @Test
    void cachedInteractiveShortAndFirstCallsGoAtOnce() {
        submit(4, Priority.STANDARD);
        assertThat(List.of(
                        submit(3, Priority.STANDARD),
                        pool.submit(),
                        submit(9, Priority.STANDARD),
                        submit(5, Priority.INTERACTIVE)))
                .allMatch(call -> call.endpoint != null);
        assertThat(pool.scheduler.waitingForTurn()).isOne();
    }

    @Test
    void anIdleBackendKeepsNoPlace() {
        var cold = submit(4, Priority.STANDARD);
        running.forEach(call -> call.finish(0));
        pool.pass(50);
        assertThat(cold.endpoint).isEqualTo("a");
    }

    @Test
    void aLowerPriorityGivesUpItsPlace() {
        submit(4, Priority.STANDARD);
        assertThat(submit(3, Priority.BATCH).ticket.waitReason()).isEqualTo(WaitReason.TURN);
    }

    @ParameterizedTest
    @CsvSource({"0, 270, 280", "20, 16, 19"})
    void aCallStartsBeforeItsLongestWaitIsOver(int maxWait, int notBefore, int by) {
        if (maxWait > 0) {
            pool.scheduler.configure(
                    new QueueConfig(new QueueConfig.Adaptive(), Map.of(Priority.STANDARD, Duration.ofSeconds(maxWait))),
                    Mode.ENFORCE);
        }
        read(3);
        var cold = submit(4, Priority.STANDARD);
        pool.pass(notBefore * 1_000L);
        assertThat(cold.endpoint).isNull();
        pool.pass((by - notBefore) * 1_000L);
        assertThat(cold.endpoint).isEqualTo("a");
    }

    @Test
    void noOneWaitsOnceTheBackendHasNoCache() {
        var cold = submit(4, Priority.STANDARD);
        pool.scheduler.observe("a", new BackendCache(0, 0, 0));
        pool.pass(50);
        assertThat(cold.endpoint).isEqualTo("a");
    }

    @Test
    void aNewEndpointTakesWaitersOneAtATime() {
        var first = submit(4, Priority.STANDARD);
        var second = submit(5, Priority.STANDARD);
        pool.scheduler.setEndpoints(List.of("a", "b"));
        pool.pass(100);
        assertThat(List.of(first, second)).extracting(call -> call.endpoint).containsExactly("b", "b");
    }

    @Test
    void aConversationHasOneNextTurn() {
        submit(4, Priority.STANDARD);
        submit(4, Priority.STANDARD);
        assertThat(pool.scheduler.waitingForTurn()).isOne();
    }

    @Test
    void aCallerWhoLeavesIsForgotten() {
        var cold = submit(4, Priority.STANDARD);
        cold.ticket.end(false, Usage.NONE);
        pool.pass(10_000);
        assertThat(pool.scheduler.waitingForTurn()).isZero();
        assertThat(cold.endpoint).isNull();
    }

    /** Each prompt takes a second to read. */
    private TestPool.Call read(int conversation) {
        pool.pass(50);
        var call = submit(conversation, Priority.STANDARD);
        pool.pass(1_000);
        call.ticket.output(1);
        return call;
    }

    private TestPool.Call submit(int conversation, Priority priority) {
        return pool.submit(new Job(
                "t", 1, priority, TOKENS, true, 1, 0, true, () -> TestPrompts.of(conversation, TOKENS, 0), false));
    }
}
