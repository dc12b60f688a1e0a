package io.olc.bench.simulation;

import io.olc.bench.trace.Arrival;
import java.util.List;
import java.util.SplittableRandom;

/**
 * A batch job: each worker sends its next item when the last has ended, until the items or the run's time are used up.
 *
 * @param from the second at which the first worker starts, and {@code to} the last
 */
public record Workers(int count, int items, double from, double to) implements Flow.Crowd {
    /** They start together, and never run out of work. */
    public static Workers endless(int count, double from) {
        return new Workers(count, Integer.MAX_VALUE, from, from);
    }

    @Override
    public void start(Simulation simulation, Flow flow) {
        var job = new Backlog(simulation, flow, items);
        for (int i = 0; i < count; i++) {
            simulation.timeline.after(Timeline.nanos(from + (to - from) * i / count), job::sendNext);
        }
    }

    private static final class Backlog {
        private final Simulation simulation;
        private final Flow flow;
        private final SplittableRandom random;
        private int left;

        Backlog(Simulation simulation, Flow flow, int items) {
            this.simulation = simulation;
            this.flow = flow;
            random = simulation.random.split();
            left = items;
        }

        void sendNext() {
            if (simulation.callsArrive() && left-- > 0) {
                List<Arrival> lengths = flow.workload().calls();
                var call = new SimulatedCall(
                        flow,
                        simulation.timeline.now(),
                        lengths.get(random.nextInt(lengths.size())),
                        random.nextDouble() < flow.streamed());
                Sdk.send(simulation, call, last -> sendNext());
            }
        }
    }
}
