package io.olc.pool;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Whether one endpoint should get calls. Any thread may read it; it changes under its pool's lock. */
final class Health {
    private static final int FAILED_CALLS_TO_EJECT = 5;
    private static final int FAILED_CHECKS_TO_EJECT = 2;

    /** Its health check may pass all the while, so that alone must not bring it straight back. */
    private static final Duration FAILING_SITS_OUT = Duration.ofSeconds(5);

    /** A busy server is slow to answer; one that answers nothing at all for this long has hung. */
    private static final Duration SILENCE_TO_EJECT = Duration.ofSeconds(30);

    private volatile @Nullable String trouble;
    private volatile int failedCalls;
    private volatile boolean silent;
    private int failedChecks;
    private long silentSinceNanos;
    private long outUntilNanos;

    /** Why it is ejected; null while it is healthy. */
    @Nullable
    String trouble() {
        return trouble;
    }

    boolean spotless() {
        return trouble == null && failedCalls == 0 && !silent;
    }

    /** Healthy, and not on its way to being ejected. */
    boolean sound() {
        return trouble == null && failedCalls < FAILED_CALLS_TO_EJECT / 2;
    }

    /** @param lastResort whether no endpoint is healthy; otherwise this may be an old call at a server that is closing */
    void served(boolean lastResort) {
        failedCalls = 0;
        showedLife();
        if (lastResort && failedChecks < FAILED_CHECKS_TO_EJECT) {
            trouble = null;
        }
    }

    void callFailed(boolean dispensable, long now) {
        failedCalls = Math.min(FAILED_CALLS_TO_EJECT, failedCalls + 1);
        if (failedCalls == FAILED_CALLS_TO_EJECT && dispensable) {
            eject(FAILED_CALLS_TO_EJECT + " calls in a row failed", now + FAILING_SITS_OUT.toNanos());
        }
    }

    void unreachable(long now) {
        eject("a call could not reach it", now);
    }

    boolean silent() {
        return silent;
    }

    void showedLife() {
        silent = false;
    }

    void checkPassed(long now) {
        failedChecks = 0;
        showedLife();
        if (trouble != null && now - outUntilNanos >= 0) {
            failedCalls = 0;
            trouble = null;
        }
    }

    void checkFailed(String why, long now) {
        failedChecks = Math.min(FAILED_CHECKS_TO_EJECT, failedChecks + 1);
        if (failedChecks == FAILED_CHECKS_TO_EJECT) {
            eject(why, now);
        }
    }

    void checkTimedOut(long now) {
        if (!silent) {
            silent = true;
            silentSinceNanos = now;
        } else if (now - silentSinceNanos >= SILENCE_TO_EJECT.toNanos()) {
            eject("it has answered nothing for " + SILENCE_TO_EJECT.toSeconds() + " s", now);
        }
    }

    private void eject(String why, long untilNanos) {
        if (trouble == null) {
            trouble = why;
            outUntilNanos = untilNanos;
        }
    }
}
