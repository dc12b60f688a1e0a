package io.olc.bench.simulation;

import io.olc.model.ManualClock;
import java.time.Duration;
import java.time.Instant;
import java.util.PriorityQueue;

/** Virtual time: runs events in order, and moves the clock to each. Times are nanoseconds from the start. */
public final class Timeline {
    public static final long SECOND = 1_000_000_000;

    private record Event(long at, long order, Runnable action) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return at == other.at ? Long.compare(order, other.order) : Long.compare(at, other.at);
        }
    }

    public final ManualClock clock = new ManualClock(Instant.EPOCH);
    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private long scheduled;

    public static long nanos(double seconds) {
        return Math.round(seconds * SECOND);
    }

    public long now() {
        return clock.nanos();
    }

    public void after(long delay, Runnable action) {
        events.add(new Event(now() + delay, scheduled++, action));
    }

    public void every(long period, long firstAfter, Runnable action) {
        after(firstAfter, () -> {
            action.run();
            every(period, period, action);
        });
    }

    public void runUntil(long end) {
        while (!events.isEmpty() && events.element().at() <= end) {
            Event next = events.remove();
            clock.advance(Duration.ofNanos(next.at() - now()));
            next.action().run();
        }
        clock.advance(Duration.ofNanos(end - now()));
    }
}
