package io.olc.bench.simulation;

import io.olc.app.mock.engine.Engine;
import io.olc.app.mock.engine.EngineSettings;
import io.olc.app.mock.engine.StepCosts;
import io.olc.bench.trace.AgentSession;
import io.olc.bench.trace.Arrival;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Coding agents. Each plays one session after another, and gives a session up if a turn fails. They send no session id. */
public record Agents(int count, List<AgentSession> sessions) implements Flow.Crowd {
    /** Which of a run's sessions a call belongs to, and whether it ends it. */
    public record Turn(int agent, int session, boolean last) {}

    /** Like a mixture of experts on one node of current GPUs. */
    public static final EngineSettings ENGINE =
            new EngineSettings(8_192, 256, 2_240_000, 1, new StepCosts(8_000_000, 30_000, 50_000, 15));

    public static final int CONTEXT_TOKENS = 200_000;

    public Flow flow() {
        return Flow.of(new CallMix(List::of), 0).timed(this);
    }

    @Override
    public void start(Simulation simulation, Flow flow) {
        for (int i = 0; i < count; i++) {
            var agent = new Agent(simulation, flow, i);
            simulation.timeline.after(0, agent::beginSession);
        }
    }

    private final class Agent {
        private final Simulation simulation;
        private final Flow flow;
        private final int number;
        private final SplittableRandom choices;
        private final SplittableRandom texts;
        private int played;

        Agent(Simulation simulation, Flow flow, int number) {
            this.simulation = simulation;
            this.flow = flow;
            this.number = number;
            // Its sessions are the same whatever stands in front of the backends.
            choices = new SplittableRandom(simulation.seed * 1_000_003L + Objects.hash(flow.tenant(), number));
            texts = choices.split();
        }

        void beginSession() {
            AgentSession session = sessions.get(choices.nextInt(sessions.size()));
            played++;
            // One tenant's agents have the same system prompt.
            List<Long> system = new SplittableRandom(flow.tenant().hashCode())
                    .longs(session.fixedPrefix() / Engine.BLOCK_TOKENS)
                    .boxed()
                    .toList();
            play(session, 0, system);
        }

        private void play(AgentSession session, int index, List<Long> before) {
            if (!simulation.callsArrive()) {
                return;
            }
            AgentSession.Turn turn = session.turns().get(index);
            int kept = Math.min(turn.inputTokens(), index == 0 ? session.fixedPrefix() : turn.sharedTokens())
                    / Engine.BLOCK_TOKENS;
            List<Long> blocks = Stream.concat(before.stream().limit(kept), Stream.generate(texts::nextLong))
                    .limit(turn.inputTokens() / Engine.BLOCK_TOKENS + 1)
                    .toList();
            var call = new SimulatedCall(
                    flow,
                    simulation.timeline.now(),
                    new Arrival(Duration.ZERO, turn.inputTokens(), turn.outputTokens(), blocks),
                    flow.streamed() > 0);
            boolean last = index + 1 == session.turns().size();
            call.turn = new Turn(number, played, last);
            Sdk.send(simulation, call, attempt -> {
                if (last || attempt.lost) {
                    beginSession();
                } else {
                    simulation.timeline.after(
                            Timeline.nanos(session.turns().get(index + 1).pauseSeconds()),
                            () -> play(session, index + 1, blocks));
                }
            });
        }
    }
}
