package io.olc.bench.simulation;

import java.util.ArrayDeque;
import java.util.function.Consumer;

/** What stands between the callers and the backends. */
public interface Front {
    /** No gateway: each call goes at once to the next endpoint in turn. */
    Front DIRECT = simulation -> {
        var turns = new ArrayDeque<>(simulation.servers);
        return call -> {
            turns.addLast(turns.removeFirst());
            turns.getLast().send(call, new Server.Caller() {});
        };
    };

    /** Starts it for one run, and returns where calls arrive. */
    Consumer<SimulatedCall> start(Simulation simulation);
}
