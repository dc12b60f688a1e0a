package io.olc.bench.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** One seeded run in virtual time. */
public final class Simulation {
    /** After the last arrival: long enough for any call that is in time to finish. */
    private static final int DRAIN_SECONDS = 300;

    final Timeline timeline = new Timeline();
    final Setup setup;
    final int seed;
    final SplittableRandom random;
    final List<Server> servers;
    private final RunOutcome outcome;
    private final Consumer<SimulatedCall> entrance;

    private Simulation(Setup setup, Front front, int seed, RunOutcome outcome) {
        this.setup = setup;
        this.seed = seed;
        this.outcome = outcome;
        random = new SplittableRandom(-seed);
        servers = IntStream.range(0, setup.endpoints)
                .mapToObj(i -> new Server(i, timeline, setup))
                .toList();
        entrance = front.start(this);
    }

    /** The runs of seeds 1 to {@code seeds}, taken together. */
    public static RunOutcome run(Setup setup, Front front, int seeds) {
        var outcome = new RunOutcome(new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), setup.seconds, seeds);
        for (int seed = 1; seed <= seeds; seed++) {
            new Simulation(setup, front, seed, outcome).play();
        }
        return outcome;
    }

    boolean callsArrive() {
        return timeline.now() < setup.seconds * Timeline.SECOND;
    }

    void send(SimulatedCall call) {
        call.seed = seed;
        call.text = -outcome.calls().size();
        outcome.calls().add(call);
        entrance.accept(call);
    }

    private void play() {
        setup.mishap.accept(timeline, servers.get(0));
        for (int second = 1; second <= setup.seconds; second++) {
            timeline.after(
                    second * Timeline.SECOND,
                    () -> servers.forEach(server -> outcome.loads().add(server.load())));
        }
        timeline.after(
                setup.seconds * Timeline.SECOND,
                () -> servers.forEach(server -> outcome.caches().add(server.cache())));
        for (Flow flow : setup.flows) {
            if (flow.timing() instanceof Flow.Crowd crowd) {
                crowd.start(this, flow);
            }
        }
        for (SimulatedCall call : setup.calls(seed)) {
            timeline.runUntil(call.arrivedAt);
            send(call);
        }
        for (int second = setup.seconds; second <= setup.seconds + DRAIN_SECONDS; second += 10) {
            timeline.runUntil(second * Timeline.SECOND);
            if (outcome.calls().stream().noneMatch(call -> call.fate == SimulatedCall.Fate.UNFINISHED)
                    && setup.flows.stream().noneMatch(flow -> flow.timing() instanceof Flow.Crowd)) {
                return;
            }
        }
    }
}
