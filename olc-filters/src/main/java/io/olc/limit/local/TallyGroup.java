package io.olc.limit.local;

import io.olc.limit.Limit;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The counters of one limit, tenant and period. Guarded by its store's lock. */
public final class TallyGroup {
    public record Id(String rule, String limit, String period, String tenant) {}

    public final Id id;
    public final Limit.Kind kind;
    final Shelf shelf;
    int size;
    long periodEndMillis = Long.MAX_VALUE;
    private volatile byte @Nullable [] encodedId;

    TallyGroup(Shelf shelf, Id id, Limit.Kind kind) {
        this.shelf = shelf;
        this.id = id;
        this.kind = kind;
    }

    /** {@link Long#MAX_VALUE} if it has no end. */
    public long periodEndMillis() {
        return periodEndMillis;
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
        return kind == Limit.Kind.RATE || kind == Limit.Kind.QUOTA;
    }
}
