package io.olc.bench.simulation;

import io.olc.bench.trace.Arrival;
import io.olc.pool.schedule.WaitReason;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One call of a run, and what became of it. Times are nanoseconds from the run's start. */
public final class SimulatedCall {
    private static final long FIRST_TOKEN_TARGET = Timeline.nanos(3);
    private static final long TOKEN_GAP_TARGET = Timeline.nanos(0.2);

    public enum Fate {
        UNFINISHED,
        SERVED,
        REFUSED,
        /** It ended in an error, as when its endpoint died. */
        BROKEN
    }

    public final Flow flow;
    public final long arrivedAt;
    public final int inputTokens;
    public final int outputTokens;
    public final List<Long> blocks;
    public final boolean stream;
    /** Stands for the text of a prompt that has no blocks. */
    long text;

    public Fate fate = Fate.UNFINISHED;
    public int seed;
    public int endpoint = -1;
    public long sentAt;
    public long firstTokenAt;
    public long endedAt;

    // Only a crowd's calls are retried.
    public int attempt;
    /** Whether it failed, and was its caller's last attempt. */
    public boolean lost;

    public Agents.@Nullable Turn turn;
    public @Nullable WaitReason waitReason;
    long retryAfter;
    Runnable onEnd = () -> {};

    public SimulatedCall(Flow flow, long arrivedAt, Arrival lengths, boolean stream) {
        this.flow = flow;
        this.arrivedAt = arrivedAt;
        this.inputTokens = lengths.inputTokens();
        this.outputTokens = Math.max(1, lengths.outputTokens());
        this.blocks = lengths.blocks();
        this.stream = stream;
    }

    SimulatedCall again(long now) {
        var next = new SimulatedCall(flow, now, new Arrival(Duration.ZERO, inputTokens, outputTokens, blocks), stream);
        next.attempt = attempt + 1;
        next.turn = turn;
        return next;
    }

    void breakOff(long now) {
        fate = Fate.BROKEN;
        endedAt = now;
        onEnd.run();
    }

    void refuse(long now, long retryAfter) {
        fate = Fate.REFUSED;
        endedAt = now;
        this.retryAfter = retryAfter;
        onEnd.run();
    }

    public long tokens() {
        return (long) inputTokens + outputTokens;
    }

    public boolean served() {
        return fate == Fate.SERVED;
    }

    public boolean refused() {
        return fate == Fate.REFUSED;
    }

    public boolean startedLate() {
        return served() && firstTokenAt - arrivedAt > FIRST_TOKEN_TARGET;
    }

    public boolean ranSlowly() {
        return served() && endedAt - firstTokenAt > TOKEN_GAP_TARGET * (outputTokens - 1);
    }

    public boolean inTime() {
        return served() && !startedLate() && !ranSlowly();
    }
}
