package io.olc.llm.dialect;

import java.util.Arrays;

/** The sum of the latest count for each choice or prompt. */
final class IndexedCounts {
    /** vLLM's bound on {@code n}. Counts at higher indexes are left out, which makes the total an estimate. */
    private static final int MAX_INDEXES = 16_384;

    /** Each count plus one, so that 0 means none yet. */
    private long[] counts = {};

    private long sum;
    private int size;

    void set(long index, long count) {
        if (count == FieldValues.UNKNOWN || index >= MAX_INDEXES) {
            return;
        }
        int at = (int) index;
        if (at >= counts.length) {
            counts = Arrays.copyOf(counts, Math.min(MAX_INDEXES, 2 * at + 1));
        }
        size += counts[at] == 0 ? 1 : 0;
        sum += count - Math.max(0, counts[at] - 1);
        counts[at] = count + 1;
    }

    /** {@link FieldValues#UNKNOWN} before the first count. */
    long sum() {
        return size == 0 ? FieldValues.UNKNOWN : sum;
    }

    int size() {
        return size;
    }
}
