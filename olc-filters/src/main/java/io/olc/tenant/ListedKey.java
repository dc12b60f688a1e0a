package io.olc.tenant;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A key in the main file or in {@code keys-file}. */
public record ListedKey(String id, String tenant, @Nullable Instant expires) {
    boolean worksAt(long epochMillis) {
        return epochMillis < millisOf(expires);
    }

    static long millisOf(@Nullable Instant end) {
        return end == null ? Long.MAX_VALUE : end.toEpochMilli();
    }
}
