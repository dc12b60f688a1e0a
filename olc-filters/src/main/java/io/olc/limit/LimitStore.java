package io.olc.limit;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Where counters live. No method may block, and no future but a grant's may fail. */
public interface LimitStore {
    /**
     * Takes from every enforced counter if the call fits them all, else from none. It takes from the shadow counters
     * only if it fits all of those as well, so that they show what enforcing them would do.
     */
    CompletableFuture<Result> take(List<Counter> counters, Tokens reservation);

    /** How each counter stands for such a call, in their order. Takes nothing. */
    CompletableFuture<List<Reading>> peek(List<Counter> counters, Tokens reservation);

    /** Raises one counter of a quota until its period ends. Fails with a message for the operator if it cannot say so. */
    CompletableFuture<Reading> grant(Counter counter, long amount);

    /** @param hold null if the call was refused: by a reading that does not fit, or else because the store is away */
    record Result(List<Reading> readings, @Nullable Hold hold) {}

    /** What one call has taken. It is ended once, by {@link #settle} or {@link #refund}. */
    interface Hold {
        /** Keeps the reservation or raises it, into debt if need be, and counts {@code used} of it as really spent. */
        CompletableFuture<List<Reading>> extend(Tokens used, Tokens reservation);

        /** Charges what was used in place of the reservation, and frees the slots. */
        default void settle(Tokens used) {
            end(used, true);
        }

        /** Gives everything back, the request itself included. */
        default void refund() {
            end(Tokens.NONE, false);
        }

        /** @param counted whether request limits keep the call */
        void end(Tokens used, boolean counted);
    }
}
