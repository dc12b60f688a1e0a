package io.olc.pool.schedule;

import static io.olc.model.Priority.BATCH;
import static io.olc.model.Priority.INTERACTIVE;
import static io.olc.model.Priority.STANDARD;
import static io.olc.pool.schedule.TestPool.fixed;
import static io.olc.pool.schedule.TestPool.job;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.ErrorCode;
import io.olc.model.Priority;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import io.olc.model.settings.Mode;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.cache.Affinity;
import io.olc.pool.cache.TestPrompts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FairQueueTest {
    private static final QueueConfig NO_WAIT = new QueueConfig(
            new QueueConfig.Fixed(1),
            Map.of(INTERACTIVE, Duration.ZERO, STANDARD, Duration.ZERO, BATCH, Duration.ZERO));

    private final TestPool pool = new TestPool(fixed(1), "a");

    @Test
    void servesHigherPrioritiesFirst() {
        var first = pool.submit();
        var batch = pool.submit(BATCH);
        var standard = pool.submit();
        var interactive = pool.submit(INTERACTIVE);
        serve(3);
        assertThat(pool.started).containsExactly(first, interactive, standard, batch);
    }

    @Test
    void leavesALowerPriorityASmallShare() {
        for (int i = 0; i < 1_000; i++) {
            pool.submit(INTERACTIVE);
            pool.submit(BATCH);
        }
        serve(500);
        assertThat(pool.started.stream().filter(call -> call.job.priority() == BATCH))
                .hasSizeBetween(8, 11);
    }

    @Test
    void sharesByWeightAndByWhatWasReallyUsed() {
        for (int i = 0; i < 1_000; i++) {
            pool.submit(job("double", 2, STANDARD));
            pool.submit(job("single", 1, STANDARD));
            pool.submit(job("wordy", 1, STANDARD));
        }
        for (int i = 0; i < 700; i++) {
            pool.last().finish(pool.last().job.tenant().equals("wordy") ? 500 : 0);
        }
        assertThat(startsOf("double")).isBetween(396L, 404L);
        assertThat(startsOf("single")).isBetween(196L, 204L);
        assertThat(startsOf("wordy")).isBetween(96L, 104L);
    }

    @Test
    void aLatecomerHasSavedUpNoClaim() {
        for (int i = 0; i < 200; i++) {
            pool.submit(job("early", 1, STANDARD));
        }
        serve(100);
        for (int i = 0; i < 100; i++) {
            pool.submit(job("late", 1, STANDARD));
        }
        serve(20);
        assertThat(startsOf("late")).isEqualTo(10);
    }

    @Test
    void servesNewestFirstOnlyUnderAStandingQueue() {
        var calls = List.of(pool.submit(), pool.submit(), pool.submit(), pool.submit());
        serve(1);
        assertThat(pool.last()).isSameAs(calls.get(1));
        pool.pass(1_000);
        serve(1);
        assertThat(pool.last()).isSameAs(calls.get(3));
    }

    @Test
    void shedsAtTheDeadlineAndSaysWhy() {
        pool.submit();
        var call = pool.submit(INTERACTIVE);
        pool.pass(1_950);
        assertThat(call.refusal).isNull();
        pool.pass(50);
        assertThat(call.refusal.code()).isEqualTo(ErrorCode.OVERLOADED);
        assertThat(call.refusal.message()).contains("interactive", "queue length 1", "max-wait of 2000 ms");
        assertThat(call.refusal.retryAfterMillis()).isEqualTo(2_000);
    }

    @ParameterizedTest
    @CsvSource({"moves, 0", "stands still, 9", "is down, 9"})
    void aQueueThatDoesNotGrowWaitsWhileThePoolWorks(String state, int shed) {
        var running = pool.submit();
        for (int i = 0; i < 9; i++) {
            pool.submit();
        }
        pool.scheduler.setHealthy("a", !state.equals("is down"));
        for (int second = 1; second < 300; second++) {
            running.ticket.output(state.equals("stands still") ? 1 : second);
            pool.pass(1_000);
        }
        assertThat(pool.shed).hasSize(shed);
        running.ticket.output(1_000);
        pool.pass(1_100);
        assertThat(pool.shed).hasSize(9);
    }

    @Test
    void aCrowdWaitsForSlowCallsThatShowNothing() {
        for (int i = 0; i < 6; i++) {
            pool.submit();
        }
        pool.pass(9_000);
        for (int i = 0; i < 6; i++) {
            serve(1);
            pool.pass(15_000);
        }
        assertThat(pool.shed).isEmpty();
    }

    @Test
    void aFloodThatCallsItselfRetriesIsStillShed() {
        for (int i = 0; i < 600; i++) {
            pool.submit(new Job("t", 1, STANDARD, 1_000, true, 1, 1, true, () -> Affinity.NONE, false));
            pool.pass(100);
            serve(i % 2);
        }
        assertThat(pool.scheduler.queued(STANDARD)).isLessThan(150);
    }

    @Test
    void lowerWorkDoesNotStartWhileHigherIsShed() {
        var two = new TestPool(fixed(2), "a");
        var first = two.submit();
        two.submit();
        two.submit(INTERACTIVE);
        var batch = two.submit(BATCH);
        two.pass(2_050);
        first.finish(0);
        assertThat(batch.endpoint).isNull();
        two.pass(5_000);
        assertThat(batch.endpoint).isEqualTo("a");
    }

    @Test
    void aMaxWaitOfZeroShedsAtOnce() {
        pool.scheduler.configure(NO_WAIT, Mode.ENFORCE);
        assertThat(pool.submit().endpoint).isEqualTo("a");
        assertThat(pool.submit().refusal.retryAfterMillis()).isPositive();
    }

    @Test
    void refusesAtOnceWhatCannotMakeItsDeadline() {
        pool.scheduler.configure(
                new QueueConfig(new QueueConfig.Fixed(1), Map.of(BATCH, Duration.ofMinutes(2))), Mode.ENFORCE);
        for (int i = 0; i < 50; i++) {
            pool.submit(BATCH);
        }
        for (int i = 0; i < 40; i++) {
            pool.pass(2_000);
            serve(1);
        }
        for (int i = 0; i < 200; i++) {
            pool.submit(BATCH);
        }
        assertThat(pool.scheduler.queued(BATCH)).isEqualTo(60);
        assertThat(pool.shed.get(0).refusal.retryAfterMillis()).isEqualTo(60_000);
    }

    @Test
    void aFloodFromManyTenantsIsServedFreshToo() {
        var submittedAt = new ArrayList<Long>();
        for (int i = 0; i < 600; i++) {
            submittedAt.add(pool.clock.nanos());
            pool.submit(job(Integer.toString(i), 1, STANDARD));
            pool.pass(100);
            serve(i % 2);
        }
        assertThat(pool.millisSince(
                        submittedAt.get(Integer.parseInt(pool.last().job.tenant()))))
                .isLessThan(1_000);
    }

    @Test
    void aFullQueueDropsFromTheLowestPrioritysHeaviestTenant() {
        pool.submit();
        pool.submit(job("light", 1, BATCH));
        for (int i = 1; i < FairQueue.MAX_CALLS; i++) {
            pool.submit(job("heavy", 1, i < 10 ? BATCH : STANDARD));
        }
        assertThat(pool.shed).isEmpty();
        pool.submit(INTERACTIVE);
        assertThat(pool.shed).singleElement().satisfies(call -> {
            assertThat(call.job.tenant()).isEqualTo("heavy");
            assertThat(call.refusal.message()).contains("batch", "full");
        });
    }

    @Test
    void isBoundedInBytes() {
        for (int i = 0; i < 10; i++) {
            pool.submit(job(true, FairQueue.MAX_BYTES / 4, Affinity.NONE));
        }
        assertThat(pool.scheduler.queued(STANDARD)).isEqualTo(4);
    }

    @Test
    void shadowModeStartsAllAndTellsWhatItWouldShed() {
        pool.scheduler.configure(NO_WAIT, Mode.SHADOW);
        assertThat(pool.submit().ticket.shadowRefusal()).isNull();
        assertThat(pool.submit().ticket.shadowRefusal().code()).isEqualTo(ErrorCode.OVERLOADED);
        assertThat(pool.started).hasSize(2);
    }

    @Test
    void switchingOffStartsWhatWasQueued() {
        pool.submit();
        pool.submit();
        pool.scheduler.configure(fixed(1), Mode.OFF);
        assertThat(pool.started).hasSize(2);
    }

    @Test
    void callsThatEndAsTheyStartDoNotDeepenTheStack() {
        var first = pool.submit();
        var served = new AtomicInteger();
        for (int i = 0; i < FairQueue.MAX_CALLS; i++) {
            pool.scheduler.submit(job("t", 1, STANDARD), new Ticket.Listener<>() {
                @Override
                public void start(Ticket ticket, String endpoint) {
                    served.addAndGet(Thread.holdsLock(pool.scheduler) ? 0 : 1);
                    ticket.end(true, Usage.NONE);
                }

                @Override
                public void shed(Refusal refusal) {}
            });
        }
        first.finish(0);
        assertThat(served).hasValue(FairQueue.MAX_CALLS);
    }

    @Test
    void whateverHappensNothingLeaksAndNothingWaitsBeforeAnIdlePool() {
        var random = new Random(1);
        var calls = new ArrayList<TestPool.Call>();
        var configs = List.of(
                fixed(1),
                fixed(3),
                NO_WAIT,
                new QueueConfig(new QueueConfig.Adaptive(), Map.of(), QueueConfig.LatencyTargets.DEFAULT, 30_000L));
        pool.scheduler.setEndpoints(List.of("a", "b"));
        calls.add(pool.submit());
        for (int i = 0; i < 50_000; i++) {
            Ticket recent = calls.get(Math.max(0, calls.size() - 1 - random.nextInt(20))).ticket;
            switch (random.nextInt(12)) {
                case 0 -> {
                    int conversation = random.nextInt(6);
                    calls.add(pool.submit(new Job(
                            "t" + conversation % 2,
                            1,
                            STANDARD,
                            20_000,
                            true,
                            1,
                            0,
                            true,
                            () -> TestPrompts.of(conversation, 20_000, 0),
                            false)));
                }
                case 1, 2 ->
                    calls.add(pool.submit(job(
                            "t" + random.nextInt(4),
                            1 + random.nextInt(2),
                            List.of(Priority.values()).get(random.nextInt(3)))));
                case 3, 4 -> recent.end(random.nextBoolean(), new Usage(random.nextInt(2_000), 0, 20, false));
                case 5 -> recent.output(i);
                case 6 -> (random.nextBoolean() ? (Runnable) recent::retry : (Runnable) recent::requeue).run();
                case 7 -> pool.pass(random.nextInt(500));
                case 8 -> pool.clock.advance(Duration.ofDays(random.nextInt(200) / 199));
                case 9 -> pool.scheduler.setHealthy("a", random.nextBoolean());
                case 10 -> pool.scheduler.setEndpoints(List.of("a", "b", "c").subList(0, random.nextInt(4)));
                default -> pool.scheduler.configure(configs.get(random.nextInt(4)), Mode.ENFORCE);
            }
            assertThat(pool.scheduler.inFlight() > 0 || queued() == 0).isTrue();
        }
        calls.forEach(call -> call.finish(0));
        assertThat(pool.scheduler.inFlight() + queued() + pool.scheduler.waitingForTurn())
                .isZero();
        assertThat(pool.scheduler.waits(WaitReason.TURN)).isPositive();
        assertThat(pool.shed).isNotEmpty().doesNotHaveDuplicates();
    }

    private int queued() {
        return pool.scheduler.queued(INTERACTIVE) + pool.scheduler.queued(STANDARD) + pool.scheduler.queued(BATCH);
    }

    private void serve(int calls) {
        for (int i = 0; i < calls; i++) {
            pool.last().finish(0);
        }
    }

    private long startsOf(String tenant) {
        return pool.started.stream()
                .filter(call -> call.job.tenant().equals(tenant))
                .count();
    }
}
