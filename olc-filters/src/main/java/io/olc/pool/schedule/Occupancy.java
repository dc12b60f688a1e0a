package io.olc.pool.schedule;

import java.util.concurrent.atomic.AtomicInteger;

/** The calls at a server. After a reload two schedulers may share it: one that is draining, and its successor. */
public final class Occupancy {
    private final AtomicInteger calls = new AtomicInteger();

    int calls() {
        return calls.get();
    }

    /** False if the server has that many already. */
    boolean enter(long most) {
        return calls.getAndUpdate(now -> now < most ? now + 1 : now) < most;
    }

    void leave() {
        calls.decrementAndGet();
    }
}
