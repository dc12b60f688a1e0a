package io.olc.bench.wide;

import io.olc.bench.rig.Child;
import java.io.IOException;
import java.time.Duration;

/** What one row of the table measures. */
interface TimedJob {
    /** Works for about this long, and returns the CPU microseconds of one operation. */
    double run(Duration time) throws IOException, InterruptedException;

    /** Requests to a gateway. */
    record Served(Child gateway, Callers callers) implements TimedJob {
        @Override
        public double run(Duration time) throws IOException {
            Duration before = gateway.cpuTime();
            long calls = callers.callFor(time);
            return gateway.cpuTime().minus(before).toNanos() / 1e3 / calls;
        }
    }
}
