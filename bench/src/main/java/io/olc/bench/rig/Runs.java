package io.olc.bench.rig;

import picocli.CommandLine.Option;

/** The options that say how long a benchmark warms up and measures. Each benchmark has its own defaults. */
public final class Runs {
    @Option(names = "--warmup", paramLabel = "SECONDS", description = "Unmeasured load for each JVM.")
    public int warmupSeconds;

    @Option(names = "--rounds", paramLabel = "N", description = "Measured runs of each workload through each peer.")
    public int rounds;

    @Option(names = "--seconds", paramLabel = "N", description = "The length of a measured run.")
    public int seconds;

    public Runs(int warmupSeconds, int rounds, int seconds) {
        this.warmupSeconds = warmupSeconds;
        this.rounds = rounds;
        this.seconds = seconds;
    }

    public void check() {
        if (warmupSeconds < 1 || rounds < 1 || seconds < 1) {
            throw new BenchFailure("--warmup, --rounds and --seconds must be at least 1.");
        }
    }
}
