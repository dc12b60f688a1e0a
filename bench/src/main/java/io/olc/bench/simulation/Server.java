package io.olc.bench.simulation;

import io.olc.adaptive.BackendCache;
import io.olc.adaptive.BackendLoad;
import io.olc.app.mock.engine.Engine;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The mock's engine, stepped in virtual time. */
public final class Server {
    /** Whoever sent a call. */
    public interface Caller {
        default void output(int tokensSoFar) {}

        default void ended() {}
    }

    private final int index;
    private final Timeline timeline;
    private final Setup setup;
    private final Engine engine;
    private final Set<Flight> flights = new LinkedHashSet<>();
    private boolean stepping;
    private boolean up = true;

    public Server(int index, Timeline timeline, Setup setup) {
        this.index = index;
        this.timeline = timeline;
        this.setup = setup;
        engine = new Engine(setup.engine);
    }

    /** Returns what closing the call's connection does. */
    public Runnable send(SimulatedCall call, Caller caller) {
        call.endpoint = index;
        call.sentAt = timeline.now();
        var flight = new Flight(call, caller);
        flights.add(flight);
        if (!stepping) {
            stepping = true;
            timeline.after(0, this::step);
        }
        return () -> {
            engine.abort(flight.sequence);
            flights.remove(flight);
        };
    }

    BackendCache cache() {
        return new BackendCache(
                setup.prefixCaches ? setup.engine.kvTokens() : 0, (double) engine.queriedTokens(), (double)
                        engine.hitTokens());
    }

    @Override
    public String toString() {
        return "server-" + index;
    }

    public BackendLoad load() {
        return new BackendLoad(engine.waiting(), engine.running(), engine.kvUsage());
    }

    public boolean up() {
        return up;
    }

    public void slowBy(double factor) {
        engine.setSpeed(setup.engine.speed() / factor);
    }

    public void kill() {
        up = false;
        for (Flight flight : List.copyOf(flights)) {
            engine.abort(flight.sequence);
            flight.end(SimulatedCall.Fate.BROKEN);
        }
    }

    public void revive() {
        up = true;
    }

    private void step() {
        stepping = !engine.idle();
        if (stepping) {
            timeline.after(engine.beginStep(), () -> {
                engine.endStep();
                step();
            });
        }
    }

    private final class Flight implements Engine.Listener {
        private final SimulatedCall call;
        private final Caller caller;
        private final Engine.Sequence sequence;

        Flight(SimulatedCall call, Caller caller) {
            this.call = call;
            this.caller = caller;
            sequence = engine.submit(
                    call.inputTokens, call.outputTokens, setup.prefixCaches ? call.blocks : List.of(), this);
        }

        @Override
        public void onToken(int position) {
            if (position == 0) {
                call.firstTokenAt = timeline.now();
            }
            if (call.stream) {
                caller.output(position + 1);
            }
        }

        @Override
        public void onFinish() {
            end(SimulatedCall.Fate.SERVED);
        }

        void end(SimulatedCall.Fate fate) {
            flights.remove(this);
            call.fate = fate;
            call.endedAt = timeline.now();
            caller.ended();
            call.onEnd.run();
        }
    }
}
