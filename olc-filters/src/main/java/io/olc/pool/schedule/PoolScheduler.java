package io.olc.pool.schedule;

import io.olc.adaptive.BackendLoad;
import io.olc.model.Clock;
import io.olc.model.Mode;
import io.olc.model.Priority;
import io.olc.model.QueueConfig;
import java.time.Duration;
import java.util.List;

/** One pool's queue, controller and balancer in one replica. Thread-safe; no method blocks for long. */
public final class PoolScheduler<E> {
    /** How often {@link #tick} must be called. */
    public static final Duration TICK = Duration.ofMillis(50);

    /** How often each endpoint's load should be scraped. */
    public static final Duration SCRAPE_EVERY = Duration.ofMillis(250);

    public PoolScheduler(Clock clock) {}

    /** Keeps what is queued and what was learnt. In shadow and off modes nothing is held back. */
    public void configure(QueueConfig config, Mode mode) {}

    /** Endpoints that stay keep their state; calls at one that goes run on. New ones are healthy. */
    public void setEndpoints(List<E> endpoints) {}

    /** An unhealthy endpoint gets calls only when no healthy one is left to try. */
    public void setHealthy(E endpoint, boolean healthy) {}

    /** @param askedAtNanos when the scrape was sent. Without fresh ones, the endpoint's load is unknown. */
    public void observe(E endpoint, BackendLoad load, long askedAtNanos) {}

    public Ticket submit(Job job, Ticket.Listener<E> listener) {
        throw new UnsupportedOperationException();
    }

    /** Runs the controller when it is due, and sheds what has waited too long. */
    public void tick() {}

    public int inFlight() {
        return 0;
    }

    public int inFlight(E endpoint) {
        return 0;
    }

    public int queued(Priority priority) {
        return 0;
    }

    /** Summed over the endpoints: calls if fixed; if adaptive, the window in unanswered input tokens; else infinite. */
    public double limit() {
        return 0;
    }

    /** The adaptive window of one priority, summed over the endpoints; infinite unless adaptive. */
    public double window(Priority priority) {
        return 0;
    }
}
