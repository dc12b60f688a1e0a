package io.olc.config.section;

import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Skipped;
import io.olc.config.yaml.Value;
import io.olc.model.settings.IdentityConfig;
import io.olc.tenant.CreatedKey;
import java.net.URI;
import java.util.List;
import java.util.Optional;

/** Reads {@code keys-file} and {@code jwt}. */
public final class IdentityReader {
    private IdentityReader() {}

    /** Whether callers may come from somewhere other than the keys under {@code tenants}. */
    public static boolean isUsed(Section file) {
        return file.has("keys-file") || file.has("jwt");
    }

    public static IdentityConfig read(Section file, Declared declared) {
        if (file.has("tenants") || isUsed(file)) {
            declared.keys().markContinued(CreatedKey::isId);
        }
        if (file.has("keys-file")) {
            // Revoking a key that a rule names must not break the main file.
            declared.keys().markContinued(name -> true);
        }
        if (file.has("jwt") && !file.has("tenants")) {
            declared.tenants().markIncomplete();
        } else if (isUsed(file) && !file.has("tenants")) {
            declared.tenants().markContinued(name -> true);
        }
        return new IdentityConfig(
                file.get("keys-file", Scalars::path).orElse(null),
                file.get("jwt", IdentityReader::jwt).orElse(null),
                List.of());
    }

    private static IdentityConfig.Jwt jwt(Value value) {
        Section jwt = value.section("issuer", "audience", "tenant-claim", "jwks-url");
        // Tokens must name the issuer letter for letter, so it is kept as typed.
        Optional<String> issuer = jwt.require(
                "issuer",
                name -> jwt.has("jwks-url") ? Scalars.nonEmpty(name) : url(name).toString());
        Optional<String> audience = jwt.require("audience", Scalars::nonEmpty);
        Optional<String> tenantClaim = jwt.require("tenant-claim", Scalars::nonEmpty);
        Optional<URI> jwksUrl = jwt.get("jwks-url", IdentityReader::url);
        return new IdentityConfig.Jwt(
                issuer.orElseThrow(Skipped::new),
                audience.orElseThrow(Skipped::new),
                tenantClaim.orElseThrow(Skipped::new),
                jwksUrl.orElse(null));
    }

    private static URI url(Value value) {
        Addresses.server(value, List.of("https", "http"));
        return Addresses.url(value.text(), value);
    }
}
