package io.olc.model;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;

/** A clock that moves only when told to, for tests and simulations. */
public final class ManualClock implements Clock {
    private final AtomicLong startMillis;
    private final AtomicLong nanos = new AtomicLong();

    public ManualClock(Instant start) {
        this.startMillis = new AtomicLong(start.toEpochMilli());
    }

    public void advance(Duration by) {
        nanos.addAndGet(by.toNanos());
    }

    /** Sets the wall time, as an operator or NTP does: no time passes. */
    public void jump(Duration by) {
        startMillis.addAndGet(by.toMillis());
    }

    @Override
    public long epochMillis() {
        return startMillis.get() + nanos.get() / 1_000_000;
    }

    @Override
    public long nanos() {
        return nanos.get();
    }
}
