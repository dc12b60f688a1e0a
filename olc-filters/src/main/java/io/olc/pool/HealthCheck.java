package io.olc.pool;

import io.olc.model.Clock;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks one endpoint for {@code /health}, one request at a time, and logs each change in its health. */
final class HealthCheck {
    private static final Logger log = LoggerFactory.getLogger(HealthCheck.class);
    private static final Duration EVERY = Duration.ofSeconds(1);

    /** A server without the page may log each request for it as an error. */
    private static final Duration EVERY_WITHOUT_PAGE = Duration.ofSeconds(3);

    private final Pool pool;
    private final Endpoint endpoint;
    private final Prober prober;
    private final Clock clock;
    private volatile boolean asking;
    private volatile long dueNanos;
    private boolean loggedHealthy = true;

    HealthCheck(Pool pool, Endpoint endpoint, Prober prober, Clock clock) {
        this.pool = pool;
        this.endpoint = endpoint;
        this.prober = prober;
        this.clock = clock;
        this.dueNanos = clock.nanos();
    }

    void tick() {
        logChange();
        long now = clock.nanos();
        if (asking || now - dueNanos < 0) {
            return;
        }
        asking = true;
        dueNanos = now + EVERY.toNanos();
        prober.get(pool, endpoint, "/health", null)
                .doFinally(signal -> asking = false)
                .subscribe(answer -> answered(answer, now), this::failed);
    }

    private void answered(Prober.Answer answer, long askedAtNanos) {
        if (answer.noSuchPage()) {
            dueNanos = askedAtNanos + EVERY_WITHOUT_PAGE.toNanos();
        }
        if (answer.noSuchPage() || answer.status() < 500) {
            pool.judge(endpoint, health -> health.checkPassed(clock.nanos()));
        } else {
            pool.judge(endpoint, health -> health.checkFailed("/health answers " + answer.status(), clock.nanos()));
        }
    }

    private void failed(Throwable error) {
        if (error instanceof TimeoutException) {
            pool.judge(endpoint, health -> health.checkTimedOut(clock.nanos()));
        } else {
            pool.judge(endpoint, health -> health.checkFailed("its health check failed: " + error, clock.nanos()));
        }
    }

    /** Here and not where it changes, which may be on an event loop. */
    private void logChange() {
        String trouble = endpoint.health.trouble();
        if (trouble != null && loggedHealthy) {
            log.warn("Pool {}: {} is ejected: {}", pool.name(), endpoint.uri(), trouble);
        } else if (trouble == null && !loggedHealthy) {
            log.info("Pool {}: {} is healthy again", pool.name(), endpoint.uri());
        }
        loggedHealthy = trouble == null;
    }
}
