package io.olc.tenant;

import io.olc.model.Clock;
import io.olc.model.Digests;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.TenantConfig;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Who may call under one configuration. Keys are looked up by hash, so the time taken says nothing about one. */
public final class Tenants {
    private static final String BEARER = "Bearer ";
    private static final String JWT_START = "ey"; // A JSON object's first character in Base64.
    private static final Refusal UNKNOWN_TENANT =
            Refusal.of(ErrorCode.ACCESS_DENIED, "The token's tenant is not one of this gateway's.");

    private static final Refusal UNKNOWN_KEY = Refusal.of(
            ErrorCode.INVALID_API_KEY,
            "The API key is missing or unknown. Send it as 'Authorization: Bearer KEY' or 'x-api-key: KEY'.");
    private static final Refusal KEYS_AWAY = new Refusal(
            ErrorCode.UNAVAILABLE,
            "The gateway cannot check this API key until it reaches Redis.",
            Refusal.REDIS_AWAY,
            null,
            1000);

    private final Map<String, ListedKey> fileKeys = new HashMap<>();
    private final TenantTable table;
    private final boolean open;
    private final Supplier<Map<String, ListedKey>> listedKeys;
    private final CreatedKeys created;
    private final @Nullable JwtVerifier tokens;
    private final Predicate<String> hasRoom;

    /** With no created keys. */
    public Tenants(
            List<TenantConfig> tenants,
            boolean open,
            Supplier<Map<String, ListedKey>> listedKeys,
            @Nullable JwtVerifier tokens,
            TokenTenants unlisted) {
        this(tenants, open, listedKeys, new CreatedKeys(Clock.SYSTEM), tokens, unlisted);
    }

    /** @param listedKeys those of {@code keys-file} as they are now, by hash */
    public Tenants(
            List<TenantConfig> tenants,
            boolean open,
            Supplier<Map<String, ListedKey>> listedKeys,
            CreatedKeys created,
            @Nullable JwtVerifier tokens,
            TokenTenants unlisted) {
        this.table = new TenantTable(tenants);
        this.hasRoom = tenant -> table.lists(tenant) || unlisted.admits(tenant);
        this.open = open;
        this.listedKeys = listedKeys;
        this.created = created;
        this.tokens = tokens;
        for (TenantConfig tenant : tenants) {
            tenant.keys()
                    .forEach(key -> fileKeys.put(key.sha256(), new ListedKey(key.id(), tenant.name(), key.expires())));
        }
    }

    public TenantTable table() {
        return table;
    }

    CreatedKeys created() {
        return created;
    }

    /** The names of the tenants that have a working key of any kind, in order. */
    public NavigableSet<String> withKeys() {
        return Stream.concat(workingKeysOfFiles().map(ListedKey::tenant), created.tenants())
                .distinct()
                .filter(tenant -> !open && table.entryOf(tenant) != null)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** Of its keys that work now. It looks through all keys. */
    public List<String> keyIdsOf(String tenant) {
        long now = created.nowMillis();
        return Stream.concat(
                        workingKeysOfFiles()
                                .filter(key -> key.tenant().equals(tenant))
                                .map(ListedKey::id),
                        created.all()
                                .filter(known -> known.key().tenant().equals(tenant) && now < known.worksUntilMillis())
                                .map(KnownKey::id))
                .sorted()
                .toList();
    }

    private Stream<ListedKey> workingKeysOfFiles() {
        long now = created.nowMillis();
        return Stream.concat(fileKeys.values().stream(), listedKeys.get().values().stream())
                .filter(key -> key.worksAt(now));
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

    /** For a request that {@link #identify} does not know: the caller that its token names, or its refusal, on any thread. */
    public Mono<Caller> verify(@Nullable String authorization, @Nullable String apiKey) {
        List<String> sent = Stream.of(bearer(authorization), apiKey)
                .filter(Objects::nonNull)
                .map(String::strip)
                .toList();
        Optional<String> text =
                sent.stream().filter(each -> each.startsWith(JWT_START)).findFirst();
        if (tokens == null || text.isEmpty()) {
            return Mono.error(sent.stream()
                    .flatMap(key -> whyNot(key).stream())
                    .findFirst()
                    .orElse(UNKNOWN_KEY)
                    .toException());
        }
        return tokens.verify(text.get())
                .map(token -> Optional.ofNullable(table.caller(token.tenant(), null, token.claims()))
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
        ListedKey listed = listed(hash);
        if (listed != null) {
            return listed.expires() == null || listed.worksAt(created.nowMillis())
                    ? table.caller(listed.tenant(), listed.id(), Map.of())
                    : null;
        }
        KnownKey known = created.withHash(hash);
        if (known != null) {
            return holderOf(known);
        }
        JwtVerifier.Verified token = tokens == null ? null : tokens.cached(hash);
        Caller caller = token == null ? null : table.caller(token.tenant(), null, token.claims());
        return caller != null && hasRoom.test(caller.tenant()) ? caller : null;
    }

    private @Nullable ListedKey listed(String hash) {
        ListedKey key = fileKeys.get(hash);
        return key == null ? listedKeys.get().get(hash) : key;
    }

    private @Nullable Caller holderOf(KnownKey known) {
        long now = created.nowMillis();
        Caller caller = created.loaded() && now < known.worksUntilMillis()
                ? table.caller(known.tenant(), known.id(), Map.of())
                : null;
        if (caller != null) {
            created.noteUse(known, now);
        }
        return caller;
    }

    /** What is wrong with a key, if it is more than unknown. */
    private Optional<Refusal> whyNot(String key) {
        String hash = Digests.sha256Hex(key);
        ListedKey listed = listed(hash);
        if (listed != null) {
            return expired(listed.expires());
        }
        KnownKey known = created.withHash(hash);
        if (known == null) {
            return !created.current() && CreatedKey.couldBeSecret(key) ? Optional.of(KEYS_AWAY) : Optional.empty();
        }
        if (known.key().revoked() != null) {
            return Optional.of(invalid("was revoked"));
        }
        return expired(known.key().ends())
                .or(() -> Optional.of(
                        table.entryOf(known.key().tenant()) == null
                                ? invalid("belongs to a tenant that this gateway no longer has")
                                : KEYS_AWAY));
    }

    private Optional<Refusal> expired(@Nullable Instant end) {
        return Optional.ofNullable(end)
                .filter(time -> !time.isAfter(created.now()))
                .map(time -> invalid("expired at " + time.truncatedTo(ChronoUnit.SECONDS)));
    }

    private static Refusal invalid(String why) {
        return Refusal.of(ErrorCode.INVALID_API_KEY, "The API key " + why + ".");
    }
}
