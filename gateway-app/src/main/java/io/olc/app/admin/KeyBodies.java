package io.olc.app.admin;

import io.olc.tenant.CreatedKey;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the routes under {@code /api/keys} take and give. */
public final class KeyBodies {
    /** The most keys in one import request. */
    public static final int MAX_IMPORTED = 1000;

    private KeyBodies() {}

    /** @param expires a duration or a date */
    public record Create(
            @Nullable String tenant,
            @Nullable String expires,
            @Nullable String name) {}

    /** @param overlap how long the old key goes on working */
    public record Rotate(@Nullable String overlap, @Nullable String expires) {}

    /** @param replaces the old key, after a rotation */
    public record Made(
            String id,
            String key,
            String tenant,
            @Nullable Instant expires,
            @Nullable Row replaces) {}

    /** @param state active, retiring, expired, revoked or no-tenant */
    public record Row(
            String id,
            String tenant,
            String state,
            Instant created,
            @Nullable Instant expires,
            @Nullable Instant revoked,
            @Nullable Instant lastUsed,
            @Nullable String name) {}

    /** @param next the {@code after} of the next page, if there is one */
    public record Listing(List<Row> keys, @Nullable String next, boolean redisAway) {}

    public record Backup(
            @Nullable Instant exported, @Nullable List<CreatedKey> keys) {}

    public record Export(Backup backup, @Nullable String next, boolean redisAway) {}

    /** @param stayEnded those that the backup has as working, and that were revoked or rotated since */
    public record Imported(int changed, int stayEnded) {}
}
