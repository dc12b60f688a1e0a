package io.olc.limit.redis;

import java.nio.ByteBuffer;

/** A key in Redis, with what this replica has yet to tell it. Guarded by the store's lock. */
interface SharedKey {
    /** What its lane keeps on it. */
    final class Mark {
        /** Whether it waits for a batch. */
        boolean due;

        /** Its index in the batch that is on its way; 0 if it is in none. */
        int index;
    }

    Mark mark();

    int tag();

    byte[] name();

    /** Writes its kind and its news, which are from then on the batch's. */
    void writeTo(Batch batch);

    /** The batch ran, at this time: reads its kind's answer. */
    void applied(ByteBuffer reply, long nowMillis);

    /** The batch will never run: its news is still to be told. */
    void notApplied();

    /** There is no telling whether the batch ran: its news is dropped, since it must not be told twice. */
    default void forgotten() {}
}
