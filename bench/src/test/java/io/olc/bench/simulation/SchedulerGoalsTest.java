package io.olc.bench.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.mock.engine.EngineSettings;
import io.olc.model.Priority;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.schedule.WaitReason;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Short, seeded runs of made-up workloads, which fail when what the scheduler is for gets worse. */
class SchedulerGoalsTest {
    private static final EngineSettings SLOTS = EngineSettings.DEFAULT.withMaxSequences(64);

    private final CallMix chat = CallMix.madeUp(900, 180, 0.6);

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "bound by prompts, 2000, 30, 256, 400000, 24",
        "bound by slots, 300, 400, 32, 400000, 32",
        "bound by the cache, 4000, 300, 256, 80000, 14"
    })
    void goodputIsThatOfAWellChosenCap(String bound, int input, int output, int slots, int kvTokens, int cap) {
        Setup setup = new Setup(Flow.of(CallMix.madeUp(input, output, 0.5), 2.5))
                .engine(EngineSettings.DEFAULT.withMaxSequences(slots).withKvTokens(kvTokens))
                .seconds(300);
        assertThat(gateway(setup).goodput()
                        / Simulation.run(setup, new FixedCap(cap, 1_000), 1).goodput())
                .as(bound)
                .isGreaterThan(0.96);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "long prompts at once, 2500, 30, 0, 1",
        "before any chat, 2500, 30, 0, 0",
        "long streams, 300, 3000, 1, 20",
        "long unstreamed calls, 300, 3000, 0, 20"
    })
    void chatStaysInTimeBesideABatchJob(String job, int input, int output, int streamed, int from) {
        Flow chats = Flow.of(chat, 0.3).at(Priority.INTERACTIVE).timed(new Flow.During(0.003, 1));
        Flow batch = Flow.of(CallMix.madeUp(input, output, 0.15), 0)
                .at(Priority.BATCH)
                .streaming(streamed)
                .timed(Workers.endless(150, from));
        assertThat(gateway(new Setup(chats, batch).engine(SLOTS).seconds(300))
                        .of(chats)
                        .percent(SimulatedCall::inTime))
                .as(job)
                .isGreaterThan(98);
    }

    @Test
    void aCrowdLosesNothingAndAFloodIsShedQuickly() {
        assertThat(gateway(new Setup(Flow.of(chat, 0).timed(new Workers(500, 1_000, 0, 15))).engine(SLOTS))
                        .count(SimulatedCall::served))
                .isEqualTo(1_000);
        RunOutcome refused = gateway(new Setup(Flow.of(chat, 3)).seconds(200)).of(SimulatedCall::refused);
        assertThat(refused.percent(call -> call.endedAt - call.arrivedAt < Timeline.nanos(2)))
                .isGreaterThan(90);
    }

    @Test
    void tenantsGetTheirWeights() {
        Flow heavy = Flow.of(chat, 1.5).from("heavy", 4);
        Flow light = Flow.of(CallMix.madeUp(3_000, 40, 0.5), 1.5).from("light", 1);
        assertThat(gateway(new Setup(heavy, light).seconds(200)).shareErrorPercent(heavy, light))
                .isLessThan(5);
    }

    @Test
    void oneHugeCallAtATimeGainsNothing() {
        Flow huge = Flow.of(CallMix.madeUp(20_000, 20, 0), 0).from("huge", 1).timed(Workers.endless(1, 0));
        Flow small = Flow.of(CallMix.madeUp(1_000, 20, 0), 0).from("small", 1).timed(Workers.endless(12, 0));
        assertThat(gateway(new Setup(huge, small).queue(new QueueConfig(new QueueConfig.Fixed(1), Map.of())))
                        .shareErrorPercent(huge, small))
                .isLessThan(5);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void agentsThatOutgrowTheCacheGetTwiceTheTurns(int endpoints) {
        Setup setup = MadeUpAgents.on(MadeUpAgents.flow(30 * endpoints)).endpoints(endpoints);
        RunOutcome outcome = gateway(setup);
        assertThat(outcome.rate(call -> 1)
                        / Simulation.run(setup, Front.DIRECT, 1).rate(call -> 1))
                .isGreaterThan(2);
        assertThat(outcome.calls())
                .allMatch(call -> call.served() && call.firstTokenAt - call.arrivedAt < Timeline.nanos(300));
    }

    @Test
    void agentsThatFitNeverWait() {
        assertThat(gateway(MadeUpAgents.on(MadeUpAgents.flow(10))).calls())
                .isNotEmpty()
                .noneMatch(call -> call.waitReason == WaitReason.TURN);
    }

    @Test
    void chatAndWeightsHoldBesideAgents() {
        Flow chats = Flow.of(chat, 0.03).at(Priority.INTERACTIVE);
        Flow heavy = MadeUpAgents.flow(20).from("heavy", 3);
        Flow light = MadeUpAgents.flow(20).from("light", 1);
        RunOutcome outcome = gateway(MadeUpAgents.on(chats, heavy, light).seconds(3_000));
        assertThat(outcome.of(chats).percent(SimulatedCall::inTime)).isGreaterThan(98);
        assertThat(outcome.shareErrorPercent(heavy, light)).isLessThan(10);
    }

    private static RunOutcome gateway(Setup setup) {
        return Simulation.run(setup, Replica.ADAPTIVE, 1);
    }
}
