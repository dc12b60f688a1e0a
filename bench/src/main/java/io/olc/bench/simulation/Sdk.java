package io.olc.bench.simulation;

import java.util.function.Consumer;

/** Sends a call as the official SDKs do by default: with two retries, which follow {@code retry-after}. */
final class Sdk {
    private static final int RETRIES = 2;
    /** An attempt that is silent for this long is given up. Here it counts as failed, and runs on. */
    private static final long TIMEOUT = Timeline.nanos(600);

    /** After the gateway's first heartbeat a refusal is an error event, which is not retried. */
    private static final long HEARTBEAT = Timeline.nanos(45);

    private Sdk() {}

    /** @param then gets the last attempt */
    static void send(Simulation simulation, SimulatedCall call, Consumer<SimulatedCall> then) {
        call.onEnd = () -> {
            if (call.served() && (call.stream ? call.firstTokenAt : call.endedAt) - call.arrivedAt > TIMEOUT) {
                call.fate = SimulatedCall.Fate.BROKEN;
            }
            boolean toldInStream = call.stream && call.endedAt - call.arrivedAt > HEARTBEAT;
            if (call.served() || call.attempt == RETRIES || toldInStream) {
                call.lost = !call.served();
                then.accept(call);
            } else {
                long backOff = call.retryAfter > 0 ? call.retryAfter : Timeline.nanos(0.5) << call.attempt;
                simulation.timeline.after(backOff, () -> send(simulation, call.again(simulation.timeline.now()), then));
            }
        };
        simulation.send(call);
    }
}
