package io.olc.tenant;

import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/**
 * Bounds the tenants that only a token names, since each takes counters and totals. Those that are here keep their
 * place, so a flood of new names refuses only new names. Thread-safe.
 */
public final class TokenTenants {
    static final Refusal TOO_MANY = new Refusal(
            ErrorCode.OVERLOADED,
            "The gateway has no room for another tenant. An operator can list the tenants, or give it a larger heap.",
            "gateway:memory",
            null,
            3_600_000);

    private static final long KEPT_NANOS = Duration.ofDays(1).toNanos();

    private final Map<String, AtomicLong> lastSeenNanos = new ConcurrentHashMap<>();
    private final long max;
    private final BooleanSupplier crowded;
    private final Clock clock;

    /** @param crowded whether what earlier tenants have left behind takes all the room that it may */
    public TokenTenants(long max, BooleanSupplier crowded, Clock clock) {
        this.max = max;
        this.crowded = crowded;
        this.clock = clock;
    }

    /** For those that called before a restart. */
    public void restore(Collection<String> tenants) {
        tenants.forEach(tenant -> lastSeenNanos.putIfAbsent(tenant, new AtomicLong(clock.nanos())));
    }

    boolean admits(String tenant) {
        AtomicLong seen = lastSeenNanos.get(tenant);
        if (seen != null) {
            seen.lazySet(clock.nanos());
            return true;
        }
        if (full()) {
            return false;
        }
        lastSeenNanos.putIfAbsent(tenant, new AtomicLong(clock.nanos()));
        return true;
    }

    public Set<String> names() {
        return Collections.unmodifiableSet(lastSeenNanos.keySet());
    }

    public boolean full() {
        return lastSeenNanos.size() >= max || crowded.getAsBoolean();
    }

    /** Makes room, if it is needed and would help, by forgetting those that have not called for a day. */
    public void sweep() {
        if (lastSeenNanos.size() >= max && !crowded.getAsBoolean()) {
            long now = clock.nanos();
            lastSeenNanos.values().removeIf(seen -> now - seen.get() >= KEPT_NANOS);
        }
    }
}
