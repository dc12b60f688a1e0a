package io.olc.bench.rig;

/** Ends a benchmark that cannot run or whose figures would not hold, with a message for whoever ran it. */
public final class BenchFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    public BenchFailure(String message) {
        super(message);
    }
}
