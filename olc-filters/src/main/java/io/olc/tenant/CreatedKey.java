package io.olc.tenant;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.olc.model.Digests;
import io.olc.model.settings.TenantConfig;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * What is stored of a key that the admin API made. Its end can only come nearer, so copies merge in any order.
 *
 * @param expires as it was created
 * @param retires the end of a rotation's overlap
 * @param name whose it is, for people to read
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record CreatedKey(
        String sha256,
        String tenant,
        Instant created,
        @Nullable Instant expires,
        @Nullable Instant retires,
        @Nullable Instant revoked,
        @Nullable String name) {
    public static final int MAX_NAME_CHARS = 128;

    /** How long a revocation or rotation is remembered, and so the age of the oldest backup that is safe to import. */
    public static final Duration ENDS_KEPT = Duration.ofDays(400);

    private static final Duration EXPIRED_KEPT = Duration.ofDays(30);
    private static final Instant LATEST = Instant.parse("+99999-01-01T00:00:00Z");
    private static final String ID_START = "key-";
    private static final int ID_DIGITS = 16;
    private static final Pattern ID = Pattern.compile(ID_START + "[0-9a-f]{" + ID_DIGITS + "}");
    private static final String SECRET_START = "sk-olc-";
    /** More than in a key for the file, so that a replica without Redis can tell the two apart. */
    private static final int SECRET_BYTES = 28;

    /** A later version may add fields. */
    private static final JsonMapper JSON = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    public CreatedKey {
        requireNonNull(created);
        if (!Digests.SHA_256_HEX.matcher(sha256).matches()
                || !TenantConfig.isName(tenant)
                || StringUtils.length(name) > MAX_NAME_CHARS
                || Stream.of(created, expires, retires, revoked)
                        .anyMatch(time -> time != null && (time.isBefore(Instant.EPOCH) || time.isAfter(LATEST)))) {
            throw new IllegalArgumentException("not a created key");
        }
    }

    public static String newSecret() {
        return randomSecret(SECRET_BYTES);
    }

    public static String randomSecret(int bytes) {
        byte[] random = new byte[bytes];
        new SecureRandom().nextBytes(random);
        return SECRET_START + HexFormat.of().formatHex(random);
    }

    public static boolean couldBeSecret(String text) {
        return text.startsWith(SECRET_START) && text.length() == SECRET_START.length() + 2 * SECRET_BYTES;
    }

    public static boolean isId(String text) {
        return ID.matcher(text).matches();
    }

    static CreatedKey fromJson(String json) {
        return JSON.readValue(json, CreatedKey.class);
    }

    String toJson() {
        return JSON.writeValueAsString(this);
    }

    public String id() {
        return ID_START + sha256.substring(0, ID_DIGITS);
    }

    /** When it stops working, unless it is revoked first. */
    public @Nullable Instant ends() {
        return ObjectUtils.min(expires, retires);
    }

    public CreatedKey retiring(Instant at) {
        return new CreatedKey(sha256, tenant, created, expires, ObjectUtils.min(retires, at), revoked, name);
    }

    public CreatedKey revoking(Instant at) {
        return new CreatedKey(sha256, tenant, created, expires, retires, ObjectUtils.min(revoked, at), name);
    }

    public CreatedKey mergedWith(CreatedKey other) {
        return new CreatedKey(
                sha256,
                ObjectUtils.min(tenant, other.tenant),
                ObjectUtils.min(created, other.created),
                ObjectUtils.min(expires, other.expires),
                ObjectUtils.min(retires, other.retires),
                ObjectUtils.min(revoked, other.revoked),
                ObjectUtils.min(name, other.name));
    }

    public boolean cutShort() {
        return revoked != null || retires != null;
    }

    /** Whether no copy that could still turn up would make it work again. */
    boolean forgettable(Instant now) {
        Instant cut = ObjectUtils.min(revoked, retires);
        return (expires != null && expires.plus(EXPIRED_KEPT).isBefore(now))
                || (cut != null && cut.plus(ENDS_KEPT).isBefore(now));
    }
}
