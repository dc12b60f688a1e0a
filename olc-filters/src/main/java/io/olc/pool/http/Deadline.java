package io.olc.pool.http;

import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A timeout that is cheap to push back, as a stream does with every event. For use on its event loop. */
public final class Deadline {
    private final EventLoop loop;
    private final Runnable onExpiry;
    private @Nullable Future<?> check;
    private long checkAtNanos;
    private long dueNanos;
    private boolean set;

    public Deadline(EventLoop loop, Runnable onExpiry) {
        this.loop = loop;
        this.onExpiry = onExpiry;
    }

    public void setIn(Duration timeout) {
        long now = System.nanoTime();
        dueNanos = now + timeout.toNanos();
        if (check == null || dueNanos - checkAtNanos < 0) {
            cancel();
            schedule(now);
        }
        set = true;
    }

    /** Suspends the deadline until it is set again. */
    public void clear() {
        set = false;
    }

    /** As {@link #clear}, and lets go of the timer. */
    public void cancel() {
        set = false;
        if (check != null) {
            check.cancel(false);
            check = null;
        }
    }

    private void schedule(long now) {
        checkAtNanos = dueNanos;
        check = loop.schedule(this::check, dueNanos - now, TimeUnit.NANOSECONDS);
    }

    private void check() {
        check = null;
        long now = System.nanoTime();
        if (set && dueNanos - now > 0) {
            schedule(now);
        } else if (set) {
            set = false;
            onExpiry.run();
        }
    }
}
