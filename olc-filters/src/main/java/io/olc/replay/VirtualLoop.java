package io.olc.replay;

import io.olc.model.ManualClock;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Callable;
import java.util.concurrent.Delayed;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/** Stands in for an event loop: it runs its tasks on the caller's thread, and moves a clock to each one's time. */
final class VirtualLoop extends AbstractExecutorService implements ScheduledExecutorService {
    /** @param rank orders the tasks of one instant, and {@code serial} those of one rank */
    private record Task(long atNanos, long rank, long serial, Runnable work) {}

    private static final long FIRST = -1;

    private final ManualClock clock;
    private final Queue<Task> tasks = new PriorityQueue<>(Comparator.comparingLong(Task::atNanos)
            .thenComparingLong(Task::rank)
            .thenComparingLong(Task::serial));
    private long serial;

    VirtualLoop(ManualClock clock) {
        this.clock = clock;
    }

    void at(long epochMillis, long rank, Runnable work) {
        tasks.add(new Task(nanosAt(epochMillis), rank, serial++, work));
    }

    /** Runs what comes before this time and rank, and moves the clock there. */
    void runUntil(long epochMillis, long rank) {
        long nanos = nanosAt(epochMillis);
        for (Task next;
                (next = tasks.peek()) != null
                        && (next.atNanos < nanos || (next.atNanos == nanos && next.rank < rank)); ) {
            runNext();
        }
        moveTo(nanos);
    }

    void runAll() {
        while (!tasks.isEmpty()) {
            runNext();
        }
    }

    private void runNext() {
        Task task = tasks.remove();
        moveTo(task.atNanos);
        task.work.run();
    }

    private long nanosAt(long epochMillis) {
        return (clock.nanos() / 1_000_000 + epochMillis - clock.epochMillis()) * 1_000_000;
    }

    private void moveTo(long nanos) {
        clock.advance(Duration.ofNanos(Math.max(0, nanos - clock.nanos())));
    }

    @Override
    public void execute(Runnable work) {
        tasks.add(new Task(clock.nanos(), FIRST, serial++, work));
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable work, long delay, TimeUnit unit) {
        return schedule(Executors.callable(work), delay, unit);
    }

    @Override
    public <V> ScheduledFuture<V> schedule(Callable<V> work, long delay, TimeUnit unit) {
        var timer = new Alarm<>(work, clock.nanos() + unit.toNanos(delay));
        tasks.add(new Task(timer.atNanos, FIRST, serial++, timer));
        return timer;
    }

    private final class Alarm<V> extends FutureTask<V> implements ScheduledFuture<V> {
        private final long atNanos;

        Alarm(Callable<V> work, long atNanos) {
            super(work);
            this.atNanos = atNanos;
        }

        /** Nobody asks a timer for its result, and a lost failure would be a wrong count. */
        @Override
        protected void setException(Throwable failure) {
            throw new IllegalStateException(failure);
        }

        @Override
        public long getDelay(TimeUnit unit) {
            return unit.convert(atNanos - clock.nanos(), TimeUnit.NANOSECONDS);
        }

        @Override
        public int compareTo(Delayed other) {
            return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
        }
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable work, long delay, long period, TimeUnit unit) {
        throw new UnsupportedOperationException("a replay would never end");
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable work, long delay, long pause, TimeUnit unit) {
        return scheduleAtFixedRate(work, delay, pause, unit);
    }

    @Override
    public void shutdown() {}

    @Override
    public List<Runnable> shutdownNow() {
        return List.of();
    }

    @Override
    public boolean isShutdown() {
        return false;
    }

    @Override
    public boolean isTerminated() {
        return false;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
        return false;
    }
}
