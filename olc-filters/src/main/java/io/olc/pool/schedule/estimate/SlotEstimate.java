package io.olc.pool.schedule.estimate;

import io.olc.adaptive.BackendLoad;

/** Learns how many calls a backend runs at most: the number at which {@code running} stands still while calls wait. */
public final class SlotEstimate {
    private double most;
    private boolean confirmed;
    private long confirmedAt;
    private double plateau = Double.NaN;
    private long plateauSince;

    /** @param otherCause whether the calls may wait for a long prompt or for the cache, and not for a slot */
    public void observe(BackendLoad load, boolean otherCause, long now) {
        if (load.running() > most) {
            most = load.running();
            confirmed = false;
        }
        boolean full = !otherCause && load.running() > 0 && load.waiting() > 0;
        if (!full || load.running() != plateau) {
            plateau = full ? load.running() : Double.NaN;
            plateauSince = now;
        } else if (plateau == most || now - plateauSince > Horizon.PRESENT_NANOS) {
            // A lower one that lasts is a backend that was restarted with fewer.
            most = plateau;
            confirmed = true;
            confirmedAt = now;
        }
    }

    /** Infinite while unknown. It is kept through idle spells. */
    public double slots() {
        return confirmed ? most : Double.POSITIVE_INFINITY;
    }

    /** One more than {@link #slots} now and then, to find out whether the backend has more by now. */
    public double slotsToTry(long now) {
        return slots() + (now - confirmedAt < Horizon.RECENT_NANOS ? 0 : 1);
    }
}
