package io.olc.pool.schedule;

import io.olc.model.Durations;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.QueueConfig;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Calls that no endpoint can serve just now. They are out of the queue, so that they hold up no one. */
final class StrandedCalls<E> {
    private static final long RETRY_MILLIS = 5_000;
    /** A pool that is down must not take the memory for bodies from those that work. */
    private static final long MAX_BYTES =
            Math.min(FairQueue.MAX_BYTES, Runtime.getRuntime().maxMemory() / 16);

    private final FairQueue<E> queue;
    private final Balancer<E> balancer;
    private final BiConsumer<ScheduledCall<E>, Refusal> shed;
    private final Set<ScheduledCall<E>> waiting = new LinkedHashSet<>();
    private QueueConfig config = QueueConfig.DEFAULT;
    private long bytes;

    StrandedCalls(FairQueue<E> queue, Balancer<E> balancer, BiConsumer<ScheduledCall<E>, Refusal> shed) {
        this.queue = queue;
        this.balancer = balancer;
        this.shed = shed;
    }

    void configure(QueueConfig config) {
        this.config = config;
    }

    int size() {
        return waiting.size();
    }

    boolean isEmpty() {
        return waiting.isEmpty();
    }

    Stream<ScheduledCall<E>> stream() {
        return waiting.stream();
    }

    /** Takes the call out of the queue. It is shed if it can wait no longer, or there is no room. */
    void add(ScheduledCall<E> call, long now) {
        queue.remove(call);
        call.needsHealthy = true;
        call.tried = List.of();
        if (waitedOut(call, now) || waiting.size() >= FairQueue.MAX_CALLS || bytes > MAX_BYTES) {
            refuse(call, now);
        } else if (waiting.add(call)) {
            bytes += call.job.bodyBytes();
        }
    }

    void remove(ScheduledCall<E> call) {
        if (waiting.remove(call)) {
            bytes -= call.job.bodyBytes();
        }
    }

    /** Sheds those that have waited too long, and queues those that have an endpoint again. */
    void tick(long now) {
        waiting.removeIf(call -> rejoinsOrExpires(call, now));
    }

    /** Sheds a call for want of an endpoint. */
    void refuse(ScheduledCall<E> call, long now) {
        String message = "No endpoint that can serve this call is up. It waited "
                + Durations.spoken((now - call.submittedAt) / 1_000_000) + " for one. Retry in "
                + Durations.spoken(RETRY_MILLIS) + ".";
        shed.accept(call, new Refusal(ErrorCode.UNAVAILABLE, message, null, null, RETRY_MILLIS));
    }

    private boolean rejoinsOrExpires(ScheduledCall<E> call, long now) {
        if (waitedOut(call, now)) {
            refuse(call, now);
        } else if (balancer.hasUntried(call)) {
            queue.add(call, now);
        } else {
            return false;
        }
        bytes -= call.job.bodyBytes();
        return true;
    }

    private boolean waitedOut(ScheduledCall<E> call, long now) {
        return now - call.submittedAt >= config.usualWait(call.priority()).toNanos();
    }
}
