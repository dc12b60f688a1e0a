package io.olc.redis;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** For a thread that starts or stops the link. With {@code orTimeout}, the loop could wait for the JDK's timer's lock. */
final class BlockingWaits {
    private BlockingWaits() {}

    static void atMost(Duration limit, Future<?> work) {
        try {
            work.get(limit.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException | TimeoutException unfinished) {
            // Starting and stopping go on without Redis.
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
