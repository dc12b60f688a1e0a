package io.olc.limit;

import io.olc.model.Clock;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Says when a period may be forgotten. A clock that has jumped ahead may come back, so time that was not seen to pass
 * counts only once the clock has stood by it for a day. That includes the time before this process began.
 */
public final class ClockWatch {
    private static final Logger log = LoggerFactory.getLogger(ClockWatch.class);

    /** A smaller step is no jump, so a period is kept for this long past its end. */
    private static final long STEP_MILLIS = 60_000;

    private static final long PATIENCE_MILLIS = Duration.ofDays(1).toMillis();

    private final Clock clock;
    private final long startNanos;

    // Each is a wall time less the uptime, which stays the same while the clock runs steadily.
    private long origin;
    private long believedOrigin;

    private long jumpedAtUptime;
    private long jumps;

    public ClockWatch(Clock clock) {
        this.clock = clock;
        this.startNanos = clock.nanos();
        this.origin = clock.epochMillis();
        this.believedOrigin = origin;
    }

    public synchronized boolean isOver(long endMillis) {
        long uptime = look();
        return believedOrigin + uptime - STEP_MILLIS > endMillis
                && (endMillis > believedOrigin || uptime > PATIENCE_MILLIS);
    }

    /** How often the clock has jumped by over a minute, either way. */
    public synchronized long jumps() {
        look();
        return jumps;
    }

    /** Returns the uptime. */
    private long look() {
        long uptime = (clock.nanos() - startNanos) / 1_000_000;
        long step = clock.epochMillis() - uptime - origin;
        origin += step;
        if (Math.abs(step) > STEP_MILLIS) {
            jumps++;
            jumpedAtUptime = uptime;
            log.warn("The clock has jumped by {} s. Calls count in the period that it shows.", step / 1000);
        }
        if (origin - believedOrigin <= STEP_MILLIS || uptime - jumpedAtUptime > PATIENCE_MILLIS) {
            believedOrigin = origin;
        }
        return uptime;
    }
}
