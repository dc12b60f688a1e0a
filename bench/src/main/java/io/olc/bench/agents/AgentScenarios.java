package io.olc.bench.agents;

import io.olc.app.mock.engine.EngineSettings;
import io.olc.app.mock.engine.StepCosts;
import io.olc.bench.report.Finding;
import io.olc.bench.simulation.Agents;
import io.olc.bench.simulation.CallMix;
import io.olc.bench.simulation.Flow;
import io.olc.bench.simulation.Setup;
import io.olc.bench.trace.AgentSession;
import io.olc.model.Priority;
import io.olc.model.settings.QueueConfig;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The benchmark's rows. */
final class AgentScenarios {
    record Scenario(String name, Setup setup, Function<AgentTrial, List<Finding>> targets) {}

    private static final int SECONDS = 2_700;
    private static final EngineSettings SPARSE = Agents.ENGINE;

    private static final EngineSettings DENSE =
            new EngineSettings(8_192, 256, 1_000_000, 1, new StepCosts(15_000_000, 100_000, 50_000, 30));

    private final List<AgentSession> sessions;

    AgentScenarios(List<AgentSession> sessions) {
        this.sessions = sessions;
    }

    List<Scenario> all() {
        Function<AgentTrial, List<Finding>> twice = trial -> trial.gain(2);
        Function<AgentTrial, List<Finding>> noLoss = trial -> trial.gain(0.98);
        Flow chat = Flow.of(CallMix.madeUp(800, 150, 0.7), 0.03).at(Priority.INTERACTIVE);
        return List.of(
                new Scenario("24 agents", on(SPARSE, agents(24)), AgentTrial::fits),
                new Scenario("56 agents", on(SPARSE, agents(56)), twice),
                new Scenario("80 agents", on(SPARSE, agents(80)), twice),
                new Scenario("25 agents, dense engine", on(DENSE, agents(25)), twice),
                new Scenario(
                        "224 agents, four endpoints",
                        on(SPARSE, agents(224)).endpoints(4),
                        AgentTrial::acrossEndpoints),
                new Scenario("56 agents and chat", on(SPARSE, agents(56), chat), AgentTrial::besideChat),
                new Scenario("two tenants of 40 agents, weighted 3:1", twoTenants(40), AgentTrial::weightedShares),
                new Scenario("two tenants of 28 agents, weighted 3:1", twoTenants(28), AgentTrial::weightedShares),
                new Scenario(
                        "56 agents, long sessions held at 200,000 tokens",
                        on(
                                SPARSE,
                                agents(
                                        56,
                                        session -> session.heldAt(Agents.CONTEXT_TOKENS)
                                                .pausingAtMost(60))),
                        twice),
                new Scenario(
                        "56 agents, kv-tokens twice too large",
                        on(SPARSE, agents(56))
                                .queue(new QueueConfig(
                                        new QueueConfig.Adaptive(),
                                        Map.of(),
                                        QueueConfig.LatencyTargets.DEFAULT,
                                        2L * SPARSE.kvTokens())),
                        noLoss),
                new Scenario("56 agents, pauses up to 10 s", on(SPARSE, agents(56, 10)), twice),
                new Scenario("56 agents, pauses up to 10 min", on(SPARSE, agents(56, 600)), noLoss),
                new Scenario("56 agents, unstreamed", on(SPARSE, agents(56).streaming(0)), twice),
                new Scenario("56 agents, server 5× faster", on(SPARSE.withSpeed(5), agents(56)), noLoss),
                new Scenario(
                        "56 agents, server 5× faster, pauses up to 10 s",
                        on(SPARSE.withSpeed(5), agents(56, 10)),
                        noLoss),
                new Scenario("14 agents, cache 4× smaller", on(SPARSE.withKvTokens(560_000), agents(14)), noLoss),
                new Scenario("56 agents, no metrics", on(SPARSE, agents(56)).scrapes(Setup.Scrapes.NONE), noLoss),
                new Scenario(
                        "56 agents, no prefix cache",
                        new Setup(agents(56)).engine(SPARSE).seconds(SECONDS),
                        noLoss));
    }

    private static Setup on(EngineSettings engine, Flow... flows) {
        return new Setup(flows).engine(engine).withPrefixCaches().seconds(SECONDS);
    }

    private Setup twoTenants(int agents) {
        return on(SPARSE, agents(agents).from("heavy", 3), agents(agents).from("light", 1));
    }

    private Flow agents(int count) {
        return agents(count, 60);
    }

    private Flow agents(int count, double longestPause) {
        return agents(count, session -> session.endedAt(Agents.CONTEXT_TOKENS).pausingAtMost(longestPause));
    }

    private Flow agents(int count, UnaryOperator<AgentSession> change) {
        return new Agents(
                        count,
                        sessions.stream()
                                .map(change)
                                .filter(session -> !session.turns().isEmpty())
                                .toList())
                .flow();
    }
}
