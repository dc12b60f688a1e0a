package io.olc.model;

/** Time, passed in so that the same classes run in virtual time. */
public interface Clock {
    Clock SYSTEM = new Clock() {
        @Override
        public long epochMillis() {
            return System.currentTimeMillis();
        }

        @Override
        public long nanos() {
            return System.nanoTime();
        }
    };

    /** Wall time, for calendars and for what outlives the process. */
    long epochMillis();

    /** Monotonic time, for durations. */
    long nanos();
}
