package io.olc.limit.local;

import io.olc.limit.Limit;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The counters of one limit, tenant and period. Guarded by its store's lock. */
public final class CounterGroup {
    public record Id(String rule, String limit, String period, String tenant) {}

    private static final int FILTER_BITS = 1 << 18;
    private static final int BITS_PER_VALUE = 3;

    public final Id id;
    public final Limit.Kind kind;
    final TenantCounters tenantCounters;
    int size;

    /** {@link Long#MAX_VALUE} if it has no end. */
    long periodEndMillis = Long.MAX_VALUE;

    private volatile byte @Nullable [] encodedId;
    /** A Bloom filter of the values that have used the spare counter. */
    private @Nullable BitSet overflowed;

    private boolean closed;

    CounterGroup(TenantCounters tenantCounters, Id id, Limit.Kind kind) {
        this.tenantCounters = tenantCounters;
        this.id = id;
        this.kind = kind;
    }

    /**
     * Only a quota remembers: a counter of its own would let the value spend the period's amount again.
     *
     * @param mayMakeFilter if not, and it has none, every new value counts as one that has overflowed
     * @return whether it made a filter
     */
    boolean noteOverflow(String values, boolean mayMakeFilter) {
        if (kind != Limit.Kind.QUOTA) {
            return false;
        }
        boolean makes = overflowed == null && mayMakeFilter && !closed;
        overflowed = makes ? new BitSet(FILTER_BITS) : overflowed;
        closed = overflowed == null;
        if (overflowed != null) {
            bitsOf(values).forEach(overflowed::set);
        }
        return makes;
    }

    boolean hasFilter() {
        return overflowed != null;
    }

    boolean mayHaveOverflowed(String values) {
        return closed || (overflowed != null && bitsOf(values).allMatch(overflowed::get));
    }

    private static IntStream bitsOf(String values) {
        return new SplittableRandom(values.hashCode()).ints(BITS_PER_VALUE, 0, FILTER_BITS);
    }

    /** As each of its entries in the journal starts. */
    byte[] encodedId() throws IOException {
        byte[] encoded = encodedId;
        if (encoded == null) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            DataOutputStream out = new DataOutputStream(bytes);
            for (String part : List.of(id.rule, id.limit, id.period, id.tenant)) {
                out.writeUTF(part);
            }
            encoded = bytes.toByteArray();
            encodedId = encoded;
        }
        return encoded;
    }

    /** Slots and sessions' windows end with the process. */
    boolean durable() {
        return kind.saved;
    }
}
