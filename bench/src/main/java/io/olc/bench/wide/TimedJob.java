package io.olc.bench.wide;

import io.olc.bench.rig.Child;
import io.olc.bench.rig.CpuReading;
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
            CpuReading before = CpuReading.of(gateway);
            long calls = callers.callFor(time);
            return CpuReading.of(gateway).nanosSince(before) / 1e3 / calls;
        }
    }
}
