package io.olc.pool;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Whether one endpoint should get calls. Any thread may read it; it changes under its pool's lock. */
final class Health {
    private static final int FAILURES_TO_EJECT = 5;

    /** Its health check may pass all the while, so that alone must not bring it straight back. */
    private static final Duration FAILING_SITS_OUT = Duration.ofSeconds(5);

    private volatile @Nullable String trouble;
    private volatile int failuresInARow;
    private long outUntilNanos;

    /** Why it is ejected; null while it is healthy. */
    @Nullable
    String trouble() {
        return trouble;
    }

    boolean spotless() {
        return trouble == null && failuresInARow == 0;
    }

    /** Healthy, and not on its way to being ejected. */
    boolean sound() {
        return trouble == null && failuresInARow < FAILURES_TO_EJECT / 2;
    }

    void called(Endpoint.Result result, boolean dispensable, long now) {
        switch (result) {
            case SERVED -> {
                failuresInARow = 0;
                trouble = null;
            }
            case UNREACHABLE -> eject("it cannot be reached", now);
            case FAILED -> {
                failuresInARow = Math.min(FAILURES_TO_EJECT, failuresInARow + 1);
                if (failuresInARow == FAILURES_TO_EJECT && dispensable) {
                    eject(FAILURES_TO_EJECT + " calls in a row failed", now + FAILING_SITS_OUT.toNanos());
                }
            }
        }
    }

    private void eject(String why, long untilNanos) {
        if (trouble == null) {
            trouble = why;
            outUntilNanos = untilNanos;
        }
    }
}
