package io.olc.pool.place;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * How many endpoints the last minute's calls needed: those that were served, turned away or still wait, over what one
 * endpoint gets through. A full pool shows that pace; any other shows only that it is no lower. Not thread-safe.
 */
public final class PoolDemand {
    /**
     * One replica's running totals.
     *
     * @param unmet calls that were turned away, less those that were served on a retry
     * @param waiting as of now
     */
    public record Traffic(long served, long unmet, int waiting) {}

    /**
     * @param busy the share of it that is at work
     * @param keepsUp whether it works, and has no queue of its own
     */
    public record EndpointLoad(double busy, boolean keepsUp) {}

    private static final long SLICE_NANOS = 5_000_000_000L;
    private static final long WINDOW_NANOS = 12 * SLICE_NANOS;
    private static final double WINDOW_SECONDS = WINDOW_NANOS / 1e9;

    /** A pool is full if calls were held back for this share of the time that it worked. */
    private static final double FULL = 0.9;

    /** A few quick calls say little of an endpoint's pace. */
    private static final double LEAST_BUSY_SECONDS = 30;

    /** What a pool of unknown pace lacks: enough for one more endpoint, at any likely threshold. */
    private static final double SOME_MORE = 0.5;

    /** A pace that was learnt from few calls must not order a hundred GPUs. */
    private static final int MOST_GROWTH = 4;

    private static final class Slice {
        final long beganAt;
        long served;
        long unmet;
        // Summed over the endpoints.
        double busySeconds;
        double fullSeconds;

        Slice(long beganAt) {
            this.beganAt = beganAt;
        }
    }

    private final Deque<Slice> slices = new ArrayDeque<>();
    private long served;
    private long unmet;
    private long sampledAt;
    /** Of one endpoint; 0 while it is unknown. */
    private double callsPerSecond;

    public PoolDemand(long now) {
        sampledAt = now;
        slices.add(new Slice(now));
    }

    public void served(boolean onRetry) {
        served++;
        slices.getLast().served++;
        if (onRetry) {
            unmet--;
            slices.getLast().unmet--;
        }
    }

    public void turnedAway() {
        unmet++;
        slices.getLast().unmet++;
    }

    public Traffic report(int waiting) {
        return new Traffic(served, unmet, waiting);
    }

    /** Adds what another replica has seen between two of its reports. */
    public void hear(Traffic before, Traffic now) {
        // Its totals start afresh when a reload makes the pool anew.
        if (now.served >= before.served) {
            slices.getLast().served += now.served - before.served;
            slices.getLast().unmet += now.unmet - before.unmet;
        }
    }

    /** @param heldBack whether calls wait for room in the gateway */
    public void sample(List<EndpointLoad> endpoints, boolean heldBack, long now) {
        double busy = endpoints.stream().mapToDouble(EndpointLoad::busy).sum();
        boolean full = heldBack || endpoints.stream().noneMatch(EndpointLoad::keepsUp);
        Slice last = slices.getLast();
        double seconds = busy * Math.min(now - sampledAt, SLICE_NANOS) / 1e9;
        sampledAt = now;
        last.busySeconds += seconds;
        last.fullSeconds += full ? seconds : 0;
        if (now - last.beganAt >= SLICE_NANOS) {
            learn();
            slices.removeIf(slice -> now - slice.beganAt > WINDOW_NANOS);
            slices.add(new Slice(now));
        }
    }

    private void learn() {
        double busySeconds = sum(slice -> slice.busySeconds);
        double calls = sum(slice -> slice.served);
        if (busySeconds >= LEAST_BUSY_SECONDS && calls > 0) {
            boolean full = sum(slice -> slice.fullSeconds) > FULL * busySeconds;
            callsPerSecond = Math.max(full ? 0 : callsPerSecond, calls / busySeconds);
        }
    }

    /** @param waiting at all replicas */
    public double endpointsNeeded(int waiting, int endpoints) {
        double seconds = Math.max(WINDOW_SECONDS, (sampledAt - slices.getFirst().beganAt) / 1e9);
        double busy = sum(slice -> slice.busySeconds) / seconds;
        double calls = sum(slice -> slice.served);
        double lacking = Math.max(0, sum(slice -> slice.unmet)) + waiting;
        if (callsPerSecond == 0) {
            // A call may be too quick for any sample to see, and an idle pool is one that may be scaled to zero.
            return Math.max(busy, calls > 0 ? 1 / seconds : 0) + (lacking > 0 ? SOME_MORE : 0);
        }
        double needed = (calls + lacking) / seconds / callsPerSecond;
        return Math.min(calls == 0 ? needed + busy : needed, MOST_GROWTH * Math.max(1.0, endpoints));
    }

    private double sum(ToDoubleFunction<Slice> figure) {
        return slices.stream().mapToDouble(figure).sum();
    }
}
