package io.olc.pool.place;

/** The endpoints that can serve a call. It is asked under the scheduler's lock. Calls that fare alike have equal ones. */
public interface Reach<E> {
    boolean includes(E endpoint);

    /** Whether enough is known of a server that has just come up for the calls that waited to be sent there. */
    default boolean knows(E endpoint) {
        return true;
    }

    /** Whether the call waits while none of them works. If not, it is shed at once. */
    default boolean waits() {
        return false;
    }
}
