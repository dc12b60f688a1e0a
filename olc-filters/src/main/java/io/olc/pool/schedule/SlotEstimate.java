package io.olc.pool.schedule;

import io.olc.adaptive.BackendLoad;

/** Learns how many calls a backend runs at most: the number at which {@code running} stands still while calls wait. */
final class SlotEstimate {

    private double most;
    private boolean full;
    private boolean confirmed;
    private long confirmedAt;

    /** @param reading whether a long prompt, and not a slot, may be what the calls wait for */
    void observe(BackendLoad load, boolean reading, long now) {
        boolean stoodStill = full && load.running() == most;
        if (load.running() > most) {
            most = load.running();
            confirmed = false;
        }
        full = !reading && most > 0 && load.running() == most && load.waiting() > 0;
        if (full && stoodStill) {
            confirmed = true;
            confirmedAt = now;
        }
    }

    /** Infinite while unknown. It is kept through idle spells. */
    double slots() {
        return confirmed ? most : Double.POSITIVE_INFINITY;
    }

    /** One more than {@link #slots} now and then, to find out whether the backend has more by now. */
    double slotsToTry(long now) {
        return slots() + (now - confirmedAt < Horizon.RECENT_NANOS ? 0 : 1);
    }
}
