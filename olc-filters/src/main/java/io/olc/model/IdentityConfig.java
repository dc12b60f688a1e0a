package io.olc.model;

import java.net.URI;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The ways to identify a caller besides the keys under {@code tenants}. */
public record IdentityConfig(
        @Nullable Path keysFile, @Nullable Jwt jwt) {
    public static final IdentityConfig NONE = new IdentityConfig(null, null);

    /** @param jwksUrl null to ask the issuer where its keys are */
    public record Jwt(
            String issuer,
            String audience,
            String tenantClaim,
            @Nullable URI jwksUrl) {}
}
