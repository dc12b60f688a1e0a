package io.olc.pool.schedule;

import io.olc.model.Priority;

/** Steers one endpoint's windows by its signals, to keep the backend's own queue nearly empty but never starved. */
final class ControlLaw {
    private static final long STEP_NANOS = 250_000_000;
    /** Batch feels this much more pressure, which leaves room for the other priorities. */
    private static final double BATCH_QUEUE = 2;

    private static final double BATCH_MEMORY = 2;
    private static final double BATCH_SLOTS = 0.85;
    private static final double MODESTY = 0.15;
    /** Room is left for so long after the last call that was not batch. */
    private static final long HEADROOM_NANOS = 60_000_000_000L;

    private final UnansweredCalls unansweredCalls;
    private final LoadPressures signals;
    private final AdmissionWindow urgent = new AdmissionWindow();
    private final AdmissionWindow batch = new AdmissionWindow();

    private long steppedAt;
    private long urgentAt;
    private boolean batchStopped;
    private double meanTokens;

    ControlLaw(UnansweredCalls unansweredCalls, LoadPressures signals, long now) {
        this.unansweredCalls = unansweredCalls;
        this.signals = signals;
        steppedAt = now;
        urgentAt = now - HEADROOM_NANOS;
    }

    double window(Priority priority) {
        return (priority == Priority.BATCH ? batch : urgent).tokens();
    }

    boolean admits(Priority priority, long now) {
        return priority == Priority.BATCH
                ? batch.admits(unansweredCalls.tokens(), now) && !batchStopped
                : urgent.admits(unansweredCalls.tokens(), now);
    }

    void sent(ScheduledCall<?> entry, long now) {
        meanTokens += (meanTokens == 0 ? 1 : 0.05) * (entry.freshTokens - meanTokens);
        if (entry.job.priority() == Priority.BATCH) {
            batch.sent(entry.freshTokens, now);
        } else {
            urgent.sent(entry.freshTokens, now);
            urgentAt = now;
        }
    }

    void stepIfDue(long now) {
        // Samples come a step apart, give or take, so half a step early is on time.
        if (now - steppedAt < STEP_NANOS * (signals.slowness() - 0.5)) {
            return;
        }
        steppedAt = now;
        double queue = signals.queuePressure();
        double memory = signals.memoryPressure();
        double gap = Math.max(signals.gapPressure(), signals.latenessPressure());
        double inUse = Math.max((double) unansweredCalls.tokens(), meanTokens);
        double pressure = Math.max(gap, Math.max(queue, memory));
        // Replicas see the same signals. One with a small window feels them less, so that their windows converge.
        double modesty = Math.pow(Math.min(1, urgent.tokens() / Math.max(1, meanTokens)), MODESTY);
        urgent.step(Math.max(gap, Math.max(queue * modesty, memory)), inUse, now);
        boolean shared = now - urgentAt < HEADROOM_NANOS;
        if (shared) {
            pressure = Math.max(gap, Math.max(BATCH_QUEUE * queue, BATCH_MEMORY * memory));
            pressure = Math.max(pressure, signals.slotUsage() / BATCH_SLOTS);
        }
        batch.step(pressure, inUse, now);
        batchStopped = shared && pressure > 1;
    }
}
