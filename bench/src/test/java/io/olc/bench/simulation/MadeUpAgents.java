package io.olc.bench.simulation;

import io.olc.app.mock.engine.EngineSettings;
import io.olc.app.mock.engine.StepCosts;
import io.olc.bench.trace.AgentSession;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Agents of about 85,000 tokens, on an engine whose cache holds a dozen. */
final class MadeUpAgents {
    private static final EngineSettings ENGINE =
            new EngineSettings(8_192, 256, 1_000_000, 1, new StepCosts(8_000_000, 30_000, 50_000, 15));

    private MadeUpAgents() {}

    static Setup on(Flow... flows) {
        return new Setup(flows).engine(ENGINE).withPrefixCaches().seconds(1_500);
    }

    static Flow flow(int agents) {
        var random = new Random(1);
        return new Agents(
                        agents, Stream.generate(() -> session(random)).limit(40).toList())
                .flow();
    }

    private static AgentSession session(Random random) {
        int first = 50_000 + random.nextInt(50_000);
        return new AgentSession(
                10_000,
                IntStream.range(0, 60)
                        .mapToObj(i -> new AgentSession.Turn(
                                first + 400 * i,
                                50 + random.nextInt(300),
                                first + 400 * (i - 1),
                                6 * random.nextExponential()))
                        .toList());
    }
}
