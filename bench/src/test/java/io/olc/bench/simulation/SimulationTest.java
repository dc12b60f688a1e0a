package io.olc.bench.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.olc.app.mock.engine.EngineSettings;
import io.olc.bench.trace.Arrival;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SimulationTest {
    private final CallMix workload = CallMix.madeUp(2_000, 30, 0.3);

    @Test
    void belowCapacityEverythingIsGoodput() {
        RunOutcome outcome = Simulation.run(new Setup(Flow.of(workload, 0.5)), Front.DIRECT, 1);
        double offered =
                outcome.calls().stream().mapToLong(SimulatedCall::tokens).sum() / 400.0;
        assertThat(outcome.goodput()).isCloseTo(offered, withinPercentage(1));
    }

    @Test
    void overloadKeepsThroughputAndLosesGoodput() {
        RunOutcome outcome = Simulation.run(new Setup(Flow.of(workload, 2)), Front.DIRECT, 1);
        assertThat(outcome.rate(call -> 1)).isCloseTo(workload.capacity(EngineSettings.DEFAULT), withinPercentage(3));
        assertThat(outcome.goodput()).isLessThan(outcome.throughput() / 20);
    }

    @Test
    void aCapQueuesTheExcessUntilItsWaitIsOver() {
        // Each takes about 0.4 s, so the second starts within the half second and the third does not.
        var three = new Setup(Flow.burst(CallMix.madeUp(2_000, 30, 0), 3));
        assertThat(Simulation.run(three, new FixedCap(1, 500), 1).calls())
                .extracting(call -> call.fate)
                .containsExactly(SimulatedCall.Fate.SERVED, SimulatedCall.Fate.SERVED, SimulatedCall.Fate.REFUSED);
    }

    @Test
    void waitingInFrontOfTheBackendCountsAgainstTheFirstToken() {
        var two = new Setup(Flow.burst(CallMix.madeUp(100, 500, 0), 2));
        assertThat(Simulation.run(two, new FixedCap(1, 10_000), 1).calls())
                .extracting(SimulatedCall::startedLate)
                .containsExactly(false, true);
    }

    @Test
    void promptsShareThePrefixesWithinTheirCommonBlocks() {
        Flow flow = Flow.of(workload, 1);
        var first = new SimulatedCall(flow, 0, new Arrival(Duration.ZERO, 1_000, 1, List.of(7L, 8L)), true);
        var second = new SimulatedCall(flow, 1, new Arrival(Duration.ZERO, 1_000, 1, List.of(7L, 9L)), true);
        var shared = new ArrayList<>(Replica.affinity(first).prefixes());
        shared.retainAll(Replica.affinity(second).prefixes());
        assertThat(shared).isNotEmpty().allMatch(prefix -> prefix.share() <= 0.512);
    }
}
