package io.olc.bench.overload;

import io.olc.bench.trace.Arrival;
import java.util.List;

/** One call of a run, and what became of it. Times are nanoseconds from the run's start. */
final class SimulatedCall {
    private static final long FIRST_TOKEN_TARGET = Timeline.nanos(3);
    private static final long TOKEN_GAP_TARGET = Timeline.nanos(0.2);

    enum Fate {
        UNFINISHED,
        SERVED,
        REFUSED,
        /** It ended in an error, as when its endpoint died. */
        BROKEN
    }

    final Flow flow;
    final long arrivedAt;
    final int inputTokens;
    final int outputTokens;
    final List<Long> blocks;
    final boolean stream;

    Fate fate = Fate.UNFINISHED;
    int endpoint = -1;
    long sentAt;
    long firstTokenAt;
    long endedAt;

    SimulatedCall(Flow flow, long arrivedAt, Arrival lengths, boolean stream) {
        this.flow = flow;
        this.arrivedAt = arrivedAt;
        this.inputTokens = lengths.inputTokens();
        this.outputTokens = Math.max(1, lengths.outputTokens());
        this.blocks = lengths.blocks();
        this.stream = stream;
    }

    long tokens() {
        return (long) inputTokens + outputTokens;
    }

    boolean served() {
        return fate == Fate.SERVED;
    }

    boolean refused() {
        return fate == Fate.REFUSED;
    }

    boolean startedLate() {
        return served() && firstTokenAt - arrivedAt > FIRST_TOKEN_TARGET;
    }

    boolean ranSlowly() {
        return served() && endedAt - firstTokenAt > TOKEN_GAP_TARGET * (outputTokens - 1);
    }

    boolean inTime() {
        return served() && !startedLate() && !ranSlowly();
    }
}
