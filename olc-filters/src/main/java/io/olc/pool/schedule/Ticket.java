package io.olc.pool.schedule;

import io.olc.model.Refusal;
import io.olc.model.Usage;
import org.jspecify.annotations.Nullable;

/** One job's place in the queue, and then at an endpoint. Any thread may use it. */
public interface Ticket {
    /** Is told the job's fate, on any thread and under no lock; perhaps before {@code submit} has returned. */
    interface Listener<E> {
        /** Called again after each {@link Ticket#retry} and {@link Ticket#requeue}. */
        void start(Ticket ticket, E endpoint);

        /** The ticket has ended. The code is {@code OVERLOADED}, unless no endpoint can serve it. */
        void shed(Refusal refusal);

        /**
         * A call of a higher priority needs its place. If the client has seen nothing of the answer, close the backend's
         * connection and call {@link Ticket#requeue}; otherwise do nothing.
         */
        default void takeBack(Ticket ticket) {}
    }

    /** A stream's output so far, told on each read from its first token on, so it has to be cheap. */
    void output(long tokensSoFar);

    /** While the client is behind, the stream's pace says nothing about the backend. */
    void paused(boolean paused);

    /** The endpoint never got the call: frees its place there, and starts it on one not yet tried, within the same deadline. */
    void retry();

    /** The call was {@linkplain Listener#takeBack taken back}: frees its place, and queues it with a new deadline. */
    void requeue();

    /** What last held it back; null if nothing has. */
    @Nullable
    WaitReason waitReason();

    /**
     * Leaves the queue or the endpoint. Only the first call counts.
     *
     * @param completed whether the backend served it to its end; only then is its timing a sample
     * @param usage what it was charged, which its tenant's share is corrected to
     */
    void end(boolean completed, Usage usage);

    /** In shadow mode, what the queue would have told a job that it started at once instead. */
    @Nullable
    Refusal shadowRefusal();
}
