package io.olc.bench.rig;

import java.io.IOException;
import java.time.Duration;

/** Waits on another process. */
public final class Poll {
    /** Something that may come true. */
    public interface Condition {
        boolean holds() throws IOException, InterruptedException;
    }

    private Poll() {}

    /** Returns whether the condition came true in time. */
    public static boolean until(Duration patience, Condition condition) throws IOException, InterruptedException {
        return until(patience, Duration.ofMillis(100), condition);
    }

    static boolean until(Duration patience, Duration every, Condition condition)
            throws IOException, InterruptedException {
        long start = System.nanoTime();
        while (!condition.holds()) {
            if (System.nanoTime() - start > patience.toNanos()) {
                return false;
            }
            Thread.sleep(every.toMillis());
        }
        return true;
    }
}
