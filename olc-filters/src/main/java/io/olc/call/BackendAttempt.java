package io.olc.call;

import io.olc.decision.Target;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import io.olc.pool.Endpoint;
import io.olc.pool.schedule.WaitReason;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** One try at having a pool serve a call, as the call sees it. For use on the call's loop. */
public interface BackendAttempt {
    /** The last one tried. */
    Target target();

    /** The last one tried. */
    @Nullable
    Endpoint endpoint();

    /** The backend's status, if that is what the client is to get; else 0. */
    int status();

    long queueNanos(long nowNanos);

    /** What held it back in the last pool tried; null if nothing did. */
    @Nullable
    WaitReason waitReason();

    /** Since the call arrived; negative if there has been none. */
    long firstOutputNanos();

    /** What the pool's queue would have said, in shadow mode. */
    @Nullable
    Refusal shadowRefusal();

    /** Whether a backend is at work that goes on without the client. The attempt then ends the call itself. */
    boolean outlivesClient();

    /** Null unless a backend has the request. */
    @Nullable
    Ending ending(boolean clientLeft);

    /** Stops the backend, and lets the client know in the best way that is still open. */
    void breakOff(Refusal why);

    /** Sends the answer's body, and completes when it has gone. */
    Mono<Void> deliver();

    /** Gives up the call's place in the pool, and tells the pool how it went. Only the first time counts. */
    void release(boolean completed, Usage usage);

    /** Stops whatever is still going on, unless it {@linkplain #outlivesClient outlives the client}. */
    void close();
}
