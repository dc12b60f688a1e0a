package io.olc.bench.overload;

import io.olc.adaptive.BackendLoad;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** One seeded run in virtual time. */
final class Simulation {
    /** After the last arrival: long enough for any call that is in time to finish. */
    private static final int DRAIN_SECONDS = 300;

    final Timeline timeline = new Timeline();
    final Setup setup;
    final SplittableRandom random;
    final List<Server> servers;

    private Simulation(Setup setup, int seed) {
        this.setup = setup;
        random = new SplittableRandom(-seed);
        servers = IntStream.range(0, setup.endpoints)
                .mapToObj(i -> new Server(i, timeline, setup))
                .toList();
    }

    /** The runs of seeds 1 to {@code seeds}, taken together. */
    static RunOutcome run(Setup setup, Front front, int seeds) {
        var calls = new ArrayList<SimulatedCall>();
        var loads = new ArrayList<BackendLoad>();
        for (int seed = 1; seed <= seeds; seed++) {
            List<SimulatedCall> ofSeed = setup.calls(seed);
            new Simulation(setup, seed).play(ofSeed, front, loads);
            calls.addAll(ofSeed);
        }
        return new RunOutcome(calls, loads, setup.seconds, seeds);
    }

    private void play(List<SimulatedCall> calls, Front front, List<BackendLoad> loads) {
        Consumer<SimulatedCall> entrance = front.start(this);
        setup.mishap.accept(timeline, servers.get(0));
        for (int second = 1; second <= setup.seconds; second++) {
            timeline.after(second * Timeline.SECOND, () -> servers.forEach(server -> loads.add(server.load())));
        }
        for (SimulatedCall call : calls) {
            timeline.runUntil(call.arrivedAt);
            entrance.accept(call);
        }
        timeline.runUntil((setup.seconds + DRAIN_SECONDS) * Timeline.SECOND);
    }
}
