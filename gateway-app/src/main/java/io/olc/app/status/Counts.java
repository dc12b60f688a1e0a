package io.olc.app.status;

import io.olc.usage.UsageRecord;
import java.util.Arrays;

/** Sums over some finished calls. Not thread-safe. */
final class Counts {
    private final long[] unserved = new long[Cause.values().length];
    private long calls;
    private long tokens;
    private long firstTokens;
    private long firstTokenNanos;

    @SuppressWarnings("EnumOrdinal") // An array keeps boxing off the event loops.
    void add(UsageRecord record) {
        calls++;
        tokens += record.usage().inputTokens() + record.usage().outputTokens();
        if (record.firstTokenNanos() >= 0) {
            firstTokens++;
            firstTokenNanos += record.firstTokenNanos();
        }
        Cause cause = Cause.of(record);
        if (cause != null) {
            unserved[cause.ordinal()]++;
        }
    }

    void add(Counts other) {
        calls += other.calls;
        tokens += other.tokens;
        firstTokens += other.firstTokens;
        firstTokenNanos += other.firstTokenNanos;
        Arrays.setAll(unserved, i -> unserved[i] + other.unserved[i]);
    }

    long calls() {
        return calls;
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
