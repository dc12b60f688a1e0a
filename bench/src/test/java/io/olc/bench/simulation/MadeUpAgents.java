package io.olc.bench.simulation;

import io.olc.app.mock.engine.EngineSettings;
import io.olc.app.mock.engine.StepCosts;
import io.olc.bench.trace.AgentSession;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Agents of about 85,000 tokens, on an engine whose cache holds a dozen. */
public final class MadeUpAgents {
    private static final EngineSettings ENGINE =
            new EngineSettings(8_192, 256, 1_000_000, 1, new StepCosts(8_000_000, 30_000, 50_000, 15));

    private MadeUpAgents() {}

    static Setup on(Flow... flows) {
        return new Setup(flows).engine(ENGINE).withPrefixCaches().seconds(1_500);
    }

    static Flow flow(int agents) {
        return new Agents(agents, sessions()).flow();
    }

    public static List<AgentSession> sessions() {
        var random = new Random(1);
        return Stream.generate(() -> session(random)).limit(40).toList();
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
