package io.olc.pool.schedule;

import io.olc.adaptive.BackendLoad;

/** Learns how many calls a backend runs at most: the number at which {@code running} stands still while calls wait. */
final class SlotEstimate {
    private static final int CONFIRMATIONS = 3;
    /** The backend may have been restarted with more. */
    private static final long MEMORY_NANOS = 600_000_000_000L;

    private double most;
    private int confirmations;
    private long seenAt;

    void observe(BackendLoad load, long now) {
        if (load.running() > most || (load.running() >= 0 && now - seenAt > MEMORY_NANOS)) {
            most = load.running();
            confirmations = 0;
            seenAt = now;
        }
        if (load.running() == most && load.waiting() > 0) {
            confirmations = Math.min(CONFIRMATIONS, confirmations + 1);
            seenAt = now;
        }
    }

    /** From 0 to 1; 0 while the number of slots is unknown. */
    double usage(double running) {
        return confirmations == CONFIRMATIONS && most > 0 ? running / most : 0;
    }
}
