package io.olc.bench.simulation;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;

/**
 * At most so many calls at the first endpoint, counted exactly across all replicas. The excess waits first come, first
 * served, and is refused once it has waited too long, as with HAProxy's {@code maxconn} and {@code timeout queue}.
 *
 * @param waitMillis with 0, the excess is refused at once
 */
public record FixedCap(int calls, int waitMillis) implements Front {
    @Override
    public Consumer<SimulatedCall> start(Simulation simulation) {
        return new Gate(simulation.timeline, simulation.servers.get(0))::arrive;
    }

    @Override
    public String toString() {
        return "cap " + calls + (waitMillis == 0 ? ", no queue" : ", " + waitMillis + " ms queue");
    }

    private final class Gate implements Server.Caller {
        private final Timeline timeline;
        private final Server server;
        private final Deque<SimulatedCall> queue = new ArrayDeque<>();
        private int inFlight;

        Gate(Timeline timeline, Server server) {
            this.timeline = timeline;
            this.server = server;
        }

        void arrive(SimulatedCall call) {
            if (inFlight < calls) {
                inFlight++;
                server.send(call, this);
                return;
            }
            queue.addLast(call);
            timeline.after(waitMillis * 1_000_000L, () -> {
                if (call.equals(queue.peekFirst())) {
                    queue.removeFirst().refuse(timeline.now(), 0);
                }
            });
        }

        @Override
        public void ended() {
            if (queue.isEmpty()) {
                inFlight--;
            } else {
                server.send(queue.removeFirst(), this);
            }
        }
    }
}
