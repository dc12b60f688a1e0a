package io.olc.model.settings;

import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The ways to identify a caller besides the keys under {@code tenants}.
 *
 * @param leftToKeysFile the key ids and tenants that the main file uses, and that only the keys file or created keys could have
 */
public record IdentityConfig(
        @Nullable Path keysFile, @Nullable Jwt jwt, List<Reference> leftToKeysFile) {
    public static final IdentityConfig NONE = new IdentityConfig(null, null, List.of());

    /** A value of the tag {@code key} or {@code tenant}, and its first line in the main file. */
    public record Reference(String tag, String name, int line) {}

    /** @param jwksUrl null to ask the issuer where its keys are */
    public record Jwt(
            String issuer,
            String audience,
            String tenantClaim,
            @Nullable URI jwksUrl) {}
}
