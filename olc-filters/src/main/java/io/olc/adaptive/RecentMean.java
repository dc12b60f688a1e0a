package io.olc.adaptive;

/** The mean of all samples while they are few, and then of the last few dozen, with the newest weighing most. */
public final class RecentMean {
    private static final int SAMPLES = 32;

    private double mean;
    private int count;

    public void add(double sample) {
        count = Math.min(SAMPLES, count + 1);
        mean += (sample - mean) / count;
    }

    public void add(long sample) {
        add((double) sample);
    }

    /** The same as adding it that many times. */
    public void add(double sample, long times) {
        for (long i = 0; i < Math.min(times, 4 * SAMPLES); i++) {
            add(sample);
        }
    }

    /** 0 before the first sample. */
    public double value() {
        return mean;
    }

    /** Whether it has had all the samples that it remembers. */
    public boolean settled() {
        return count == SAMPLES;
    }
}
