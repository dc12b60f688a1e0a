package io.olc.app.status;

import io.olc.usage.Outcome;
import io.olc.usage.UsageRecord;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Sums over some finished calls. Not thread-safe. */
final class Counts {
    private static final long SLOW_START_NANOS = 10_000_000_000L;

    /** An answer that ends this soon after it began was not streamed, so its start says nothing of the backend. */
    private static final long WHOLE_ANSWER_NANOS = 100_000_000;

    private final long[] unserved = new long[Cause.values().length];
    private long calls;
    private long answered;
    private long slowStarts;
    private long tokens;
    private long firstTokens;
    private long firstTokenNanos;

    @SuppressWarnings("EnumOrdinal") // An array keeps boxing off the event loops.
    void add(UsageRecord record, @Nullable Cause cause) {
        calls++;
        if (record.refusal() == null && (record.outcome() != Outcome.CANCELLED || record.firstTokenNanos() >= 0)) {
            answered++;
        }
        if (record.firstTokenNanos() - record.queueNanos() > SLOW_START_NANOS
                && record.durationNanos() - record.firstTokenNanos() > WHOLE_ANSWER_NANOS) {
            slowStarts++;
        }
        tokens += record.usage().inputTokens() + record.usage().outputTokens();
        if (record.firstTokenNanos() >= 0) {
            firstTokens++;
            firstTokenNanos += record.firstTokenNanos();
        }

        if (cause != null) {
            unserved[cause.ordinal()]++;
        }
    }

    void add(Counts other) {
        calls += other.calls;
        answered += other.answered;
        slowStarts += other.slowStarts;
        tokens += other.tokens;
        firstTokens += other.firstTokens;
        firstTokenNanos += other.firstTokenNanos;
        Arrays.setAll(unserved, i -> unserved[i] + other.unserved[i]);
    }

    long calls() {
        return calls;
    }

    /** Those to which the backend said anything. */
    long answered() {
        return answered;
    }

    /** The streams whose backend took over 10 s to begin. */
    long slowStarts() {
        return slowStarts;
    }

    long tokens() {
        return tokens;
    }

    long unserved() {
        return Arrays.stream(unserved).sum();
    }

    @SuppressWarnings("EnumOrdinal")
    long unserved(Cause cause) {
        return unserved[cause.ordinal()];
    }

    long firstTokens() {
        return firstTokens;
    }

    long meanFirstTokenMillis() {
        return firstTokenNanos / Math.max(1, firstTokens) / 1_000_000;
    }
}
