package io.olc.bench.simulation;

import io.olc.bench.trace.Arrival;
import io.olc.model.Priority;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;

/**
 * One tenant's calls. The traces have no tenants, priorities or streaming; those are made up here.
 *
 * @param load as a multiple of the pool's capacity for this workload
 * @param streamed the share of calls that are streamed
 */
public record Flow(
        String tenant,
        double weight,
        Priority priority,
        CallMix workload,
        double load,
        double streamed,
        Timing timing) {
    private static final String OVER_LIMIT = "over-limit";

    /** When the calls come. */
    public sealed interface Timing {}

    /** Poisson arrivals of calls drawn at random, between these shares of the run. */
    public record During(double from, double to) implements Timing {}

    /** Poisson arrivals of calls in the trace's order, which decides what a prefix cache can do. */
    public record InOrder() implements Timing {}

    /** All in the first instant. */
    public record Burst(int calls) implements Timing {}

    /** Callers who each wait for one answer before they send again. */
    public sealed interface Crowd extends Timing permits Workers, Agents {
        void start(Simulation simulation, Flow flow);
    }

    public static Flow of(CallMix workload, double load) {
        return new Flow("anonymous", 1, Priority.STANDARD, workload, load, 1, new During(0, 1));
    }

    public static Flow burst(CallMix workload, int calls) {
        return of(workload, 0).timed(new Burst(calls));
    }

    public Flow from(String tenant, double weight) {
        return new Flow(tenant, weight, priority, workload, load, streamed, timing);
    }

    /** From a tenant named after the priority. */
    public Flow at(Priority priority) {
        return new Flow(priority.word(), weight, priority, workload, load, streamed, timing);
    }

    /** From a tenant that is past its rates, under {@code over-limit: batch}. */
    public Flow overLimit() {
        return at(Priority.BATCH).from(OVER_LIMIT, weight);
    }

    boolean isOverLimit() {
        return tenant.equals(OVER_LIMIT);
    }

    public Flow streaming(double streamed) {
        return new Flow(tenant, weight, priority, workload, load, streamed, timing);
    }

    public Flow timed(Timing timing) {
        return new Flow(tenant, weight, priority, workload, load, streamed, timing);
    }

    public List<SimulatedCall> calls(Setup setup, SplittableRandom random) {
        if (timing instanceof Crowd) {
            return List.of();
        }
        List<Arrival> lengths = workload.calls();
        var calls = new ArrayList<SimulatedCall>();
        for (long at : arrivals(setup, random)) {
            int index = timing instanceof InOrder ? calls.size() % lengths.size() : random.nextInt(lengths.size());
            calls.add(new SimulatedCall(this, at, lengths.get(index), random.nextDouble() < streamed));
        }
        return calls;
    }

    private List<Long> arrivals(Setup setup, SplittableRandom random) {
        if (timing instanceof Burst burst) {
            return Collections.nCopies(burst.calls(), 0L);
        }
        During span = timing instanceof During during ? during : new During(0, 1);
        double rate = load * setup.endpoints * workload.capacity(setup.engine);
        var times = new ArrayList<Long>();
        for (double at = span.from() * setup.seconds + random.nextExponential() / rate;
                at < span.to() * setup.seconds;
                at += random.nextExponential() / rate) {
            times.add(Timeline.nanos(at));
        }
        return times;
    }
}
