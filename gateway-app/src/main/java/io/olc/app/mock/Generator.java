package io.olc.app.mock;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** Decides when a call's tokens appear. Cancelling the flux aborts the call. */
interface Generator {
    /** The longest call, or null if there is none. */
    default @Nullable Integer contextTokens() {
        return null;
    }

    /** Throws a {@link Rejection} if the work could never run. */
    Flux<MockToken> generate(Work work);

    static Generator immediate() {
        return work -> Flux.range(0, work.totalOutput()).map(work::tokenInTurn);
    }

    /** A token for each choice at every tick. A reader that has fallen behind misses ticks, so nothing piles up. */
    static Generator paced(double tokensPerSecond, ScheduledExecutorService loop) {
        long period = Math.max(1, Math.round(1e9 / tokensPerSecond));
        return work -> Flux.create(sink -> {
            var tick = new Runnable() {
                private int sent;

                @Override
                public void run() {
                    int due = Math.min(work.totalOutput(), sent + work.choices());
                    while (sent < due && sink.requestedFromDownstream() > 0) {
                        sink.next(work.tokenInTurn(sent++));
                    }
                    if (sent == work.totalOutput()) {
                        sink.complete();
                    }
                }
            };
            Future<?> ticks = loop.scheduleAtFixedRate(tick, period, period, TimeUnit.NANOSECONDS);
            sink.onDispose(() -> ticks.cancel(false));
        });
    }
}
