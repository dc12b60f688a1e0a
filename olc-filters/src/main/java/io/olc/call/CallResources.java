package io.olc.call;

import io.olc.session.history.HistoryStore;
import org.jspecify.annotations.Nullable;

/** The memory and the turn that a call holds. What comes after the call has ended goes straight back. For use on its loop. */
public final class CallResources {
    private MemoryBudget.@Nullable Claim room;
    private MemoryBudget.@Nullable Claim body;
    private HistoryStore.@Nullable Lease lease;
    private boolean released;

    public void holdCallMemory(MemoryBudget.Claim claim) {
        room = claim;
        releaseIfLate(claim::release);
    }

    void holdBody(MemoryBudget.Claim claim) {
        releaseBody();
        body = claim;
        releaseIfLate(claim::release);
    }

    void holdTurn(HistoryStore.Lease taken) {
        lease = taken;
        releaseIfLate(taken::release);
    }

    private void releaseIfLate(Runnable release) {
        if (released) {
            release.run();
        }
    }

    /** Null once it has been let go. */
    public MemoryBudget.@Nullable Claim body() {
        return body;
    }

    boolean holdsTurn() {
        return lease != null;
    }

    public void releaseBody() {
        if (body != null) {
            body.release();
            body = null;
        }
    }

    void releaseMemory() {
        released = true;
        releaseBody();
        if (room != null) {
            room.release();
        }
    }

    void releaseTurn() {
        if (lease != null) {
            lease.release();
        }
    }
}
