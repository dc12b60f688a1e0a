package io.olc.adaptive;

/**
 * What one scrape of a model server said. NaN is a signal that it did not give, which is neither idle nor full.
 *
 * @param kvUsage from 0 to 1
 */
public record BackendLoad(double waiting, double running, double kvUsage) {
    public static final BackendLoad UNKNOWN = new BackendLoad(Double.NaN, Double.NaN, Double.NaN);

    public BackendLoad {
        waiting = usable(waiting);
        running = usable(running);
        kvUsage = Math.min(1, usable(kvUsage));
    }

    private static double usable(double value) {
        return value >= 0 && Double.isFinite(value) ? value : Double.NaN;
    }
}
