package io.olc.tenant;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A created key as this replica holds it. */
public final class KnownKey {
    private final String id;

    /** One copy for all of a tenant's keys, so that a call finds it in the CPU's cache. */
    private volatile String tenant;

    private volatile CreatedKey key;
    private volatile long worksUntilMillis;
    private volatile long lastUseMillis;

    /** The number of the entry in Redis's log that says all that is known here, or 0. */
    volatile long logged;

    KnownKey(CreatedKey key) {
        this.id = key.id();
        this.key = key;
        this.tenant = key.tenant().intern();
        this.worksUntilMillis = worksUntil(key);
    }

    private static long worksUntil(CreatedKey key) {
        // A revocation does not wait for a clock that is behind.
        return key.revoked() != null ? Long.MIN_VALUE : ListedKey.millisOf(key.ends());
    }

    public String id() {
        return id;
    }

    String tenant() {
        return tenant;
    }

    public CreatedKey key() {
        return key;
    }

    public @Nullable Instant lastUse() {
        return lastUseMillis == 0 ? null : Instant.ofEpochMilli(lastUseMillis);
    }

    long lastUseMillis() {
        return lastUseMillis;
    }

    long worksUntilMillis() {
        return worksUntilMillis;
    }

    /** Of two that race, either is near enough. */
    void usedAt(long millis) {
        if (millis > lastUseMillis) {
            lastUseMillis = millis;
        }
    }

    void change(CreatedKey next) {
        key = next;
        tenant = next.tenant().intern();
        worksUntilMillis = worksUntil(next);
        logged = 0;
    }
}
