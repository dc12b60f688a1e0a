package io.olc.limit.redis;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A key in Redis, with what this replica has yet to tell it. Guarded by the store's lock. */
interface SharedKey {
    /** What its batcher keeps on it. */
    final class BatchState {
        /** Whether it waits for a batch. */
        boolean due;

        /** Its place in the last batch that names it, until that is answered. */
        Batch.@Nullable Entry newest;
    }

    /** What one batch tells of a key. Several can be on their way, and they are answered in order. */
    interface Update {
        /** The batch ran, at this time: reads its kind's answer. */
        void applied(ByteBuffer reply, long nowMillis);

        /** The batch will never run: its news is still to be told. */
        default void notApplied() {}

        /** There is no telling whether the batch ran: its news is dropped, since it must not be told twice. */
        default void forgotten() {}
    }

    BatchState mark();

    int tag();

    byte[] name();

    /** Whether the replica states all that it holds of it in each batch, and that lapses unless it is renewed. */
    default boolean leased() {
        return false;
    }

    /** Writes its kind and its news, which are from then on the batch's. */
    Update writeTo(Batch batch);
}
