package io.olc.tenant;

import io.olc.model.Digests;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.TenantConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Who may call under one configuration. Keys are looked up by hash, so the time taken says nothing about one. */
public final class Tenants {
    private static final String BEARER = "Bearer ";
    private static final String JWT_START = "ey"; // A JSON object's first character in Base64.
    private static final Refusal UNKNOWN_TENANT =
            Refusal.of(ErrorCode.ACCESS_DENIED, "The token's tenant is not one of this gateway's.");

    private final Map<String, Caller> byKeyHash = new HashMap<>();
    private final Map<String, Caller> byName = new HashMap<>();
    private final boolean open;
    private final Supplier<Map<String, ListedKey>> listedKeys;
    private final @Nullable JwtVerifier tokens;
    private final Predicate<String> hasRoom;

    /** @param listedKeys those of {@code keys-file} as they are now, by hash */
    public Tenants(
            List<TenantConfig> tenants,
            boolean open,
            Supplier<Map<String, ListedKey>> listedKeys,
            @Nullable JwtVerifier tokens,
            TokenTenants unlisted) {
        this.hasRoom = tenant -> !byName.isEmpty() || unlisted.admits(tenant);
        this.open = open;
        this.listedKeys = listedKeys;
        this.tokens = tokens;
        for (TenantConfig tenant : tenants) {
            Caller member =
                    new Caller(tenant.name(), null, tenant.models(), tenant.priority(), tenant.weight(), Map.of());
            byName.put(tenant.name(), member);
            tenant.keys().forEach(key -> byKeyHash.put(key.sha256(), member.as(tenant.name(), key.id(), Map.of())));
        }
    }

    /** Whether anyone may call, with credentials that are the backend's business. */
    public boolean open() {
        return open;
    }

    /**
     * The caller that either header names with a key or with a token seen before, or null. Some clients send both
     * headers, with a placeholder in one.
     */
    public @Nullable Caller identify(@Nullable String authorization, @Nullable String apiKey) {
        if (open) {
            return Caller.ANONYMOUS;
        }
        Caller caller = known(bearer(authorization));
        return caller == null ? known(apiKey) : caller;
    }

    /** The caller that a new token names, or its refusal, on any thread. Null if there is no token to verify. */
    public @Nullable Mono<Caller> verifyToken(@Nullable String authorization, @Nullable String apiKey) {
        Optional<String> text = Stream.of(bearer(authorization), apiKey)
                .filter(Objects::nonNull)
                .map(String::strip)
                .filter(sent -> sent.startsWith(JWT_START))
                .findFirst();
        if (tokens == null || text.isEmpty()) {
            return null;
        }
        return tokens.verify(text.get())
                .map(token -> Optional.ofNullable(member(token.tenant(), null, token.claims()))
                        .orElseThrow(UNKNOWN_TENANT::toException))
                .filter(caller -> hasRoom.test(caller.tenant()))
                .switchIfEmpty(Mono.error(TokenTenants.TOO_MANY::toException));
    }

    private static @Nullable String bearer(@Nullable String authorization) {
        return authorization != null && authorization.regionMatches(true, 0, BEARER, 0, BEARER.length())
                ? authorization.substring(BEARER.length())
                : null;
    }

    private @Nullable Caller known(@Nullable String credential) {
        if (credential == null) {
            return null;
        }
        String hash = Digests.sha256Hex(credential.strip());
        Caller caller = byKeyHash.get(hash);
        if (caller != null) {
            return caller;
        }
        ListedKey key = listedKeys.get().get(hash);
        if (key != null) {
            return member(key.tenant(), key.id(), Map.of());
        }
        JwtVerifier.Verified token = tokens == null ? null : tokens.cached(hash);
        return token == null || !hasRoom.test(token.tenant()) ? null : member(token.tenant(), null, token.claims());
    }

    /** Where the file lists no tenants, any name will do, with the default standing. */
    private @Nullable Caller member(String tenant, @Nullable String keyId, Map<String, String> claims) {
        Caller standing = byName.isEmpty() && TenantConfig.isName(tenant) ? Caller.ANONYMOUS : byName.get(tenant);
        return standing == null ? null : standing.as(tenant, keyId, claims);
    }
}
