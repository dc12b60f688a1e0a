package io.olc.redis;

import io.netty.util.concurrent.EventExecutor;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.MonoSink;

/** Passes on one reply, or a timeout if that comes first. Both arrive on the event loop. */
final class ReplyTimeout<T> extends BaseSubscriber<T> {
    private final MonoSink<T> sink;
    private Future<?> timer;
    private @Nullable T reply;
    private boolean expired;

    ReplyTimeout(MonoSink<T> sink, EventExecutor loop, Duration limit) {
        this.sink = sink;
        // The second step lets the loop read its sockets once more: if this process paused, the reply is waiting.
        timer = loop.schedule(
                () -> {
                    timer = loop.schedule(() -> expire(limit), 1, TimeUnit.MICROSECONDS);
                },
                limit.toNanos(),
                TimeUnit.NANOSECONDS);
    }

    private void expire(Duration limit) {
        expired = true;
        sink.error(new TimeoutException("no reply within " + limit.toMillis() + " ms"));
    }

    @Override
    protected void hookOnNext(T value) {
        reply = value;
    }

    @Override
    protected void hookOnComplete() {
        if (!expired) {
            timer.cancel(false);
            sink.success(reply);
        }
    }

    @Override
    protected void hookOnError(Throwable failure) {
        if (!expired) {
            timer.cancel(false);
            sink.error(failure);
        }
    }
}
