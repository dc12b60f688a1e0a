package io.olc.bench.agents;

import io.olc.bench.report.Finding;
import io.olc.bench.simulation.FixedCap;
import io.olc.bench.simulation.Front;
import io.olc.bench.simulation.Replica;
import io.olc.bench.simulation.Setup;
import io.olc.bench.simulation.SimulatedCall;
import io.olc.bench.simulation.Simulation;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.schedule.WaitReason;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Runs one setup behind each front, and says what it has to show. */
final class AgentTrial {
    /** With a queue that no call outwaits, since a refusal only harms an agent. */
    private static final List<FixedCap> CAPS = IntStream.of(4, 8, 12, 16, 24, 32, 48)
            .mapToObj(calls -> new FixedCap(calls, 600_000))
            .toList();

    /** By the name of the front. */
    final Map<String, AgentOutcome> ran = new LinkedHashMap<>();

    private final Setup setup;
    private final int seeds;
    private final AgentOutcome direct;
    private final AgentOutcome gateway;

    AgentTrial(Setup setup, int seeds) {
        this.setup = setup;
        this.seeds = seeds;
        direct = run(setup.endpoints > 1 ? "round robin" : "direct", Front.DIRECT);
        gateway = run("gateway", Replica.ADAPTIVE);
    }

    List<Finding> gain(double target) {
        Map.Entry<FixedCap, AgentOutcome> best = CAPS.parallelStream()
                .map(cap -> Map.entry(cap, new AgentOutcome(Simulation.run(setup, cap, seeds))))
                .max(Comparator.comparingDouble(entry -> entry.getValue().turnsPerHour()))
                .orElseThrow();
        String cap = "best cap (" + best.getKey().calls() + ")";
        ran.put(cap, best.getValue());
        return withSafety(turns("direct", direct, target), turns(cap, best.getValue(), target));
    }

    List<Finding> fits() {
        return withSafety(
                turns("direct", direct, 0.98),
                Finding.none(
                        "calls that waited for a turn",
                        gateway.agents().count(call -> call.waitReason == WaitReason.TURN)));
    }

    List<Finding> acrossEndpoints() {
        AgentOutcome routed = new AgentOutcome(Simulation.run(setup, Replica.with(QueueConfig.UNLIMITED), seeds));
        ran.put("prefix routing", routed);
        return withSafety(turns("round robin", direct, 2), turns("prefix routing", routed, 1.5));
    }

    List<Finding> besideChat() {
        double inTime = gateway.run().of(call -> call.turn == null).percent(SimulatedCall::inTime);
        return withSafety(Finding.atLeast("chat in time", inTime, 98, "%"), turns("direct", direct, 0.98));
    }

    List<Finding> weightedShares() {
        return withSafety(
                Finding.atMost(
                        "error in the ratio of input + 2 × output tokens",
                        gateway.run().shareErrorPercent(setup.flows.get(0), setup.flows.get(1)),
                        10,
                        "%"),
                turns("direct", direct, 0.98));
    }

    private Finding turns(String name, AgentOutcome other, double target) {
        return Finding.ratio("turns an hour ÷ " + name, gateway.turnsPerHour(), other.turnsPerHour(), target);
    }

    private List<Finding> withSafety(Finding first, Finding second) {
        return List.of(
                first,
                second,
                Finding.none("failed tasks", gateway.failedTasks()),
                Finding.atLeast(
                        "turns of the slowest agent",
                        (double) gateway.turnsByAgent().getMin(),
                        1,
                        ""),
                Finding.atMost("longest wait for a first token", gateway.firstTokenSeconds(1), 300, " s"));
    }

    private AgentOutcome run(String name, Front front) {
        var outcome = new AgentOutcome(Simulation.run(setup, front, seeds));
        ran.put(name, outcome);
        return outcome;
    }
}
