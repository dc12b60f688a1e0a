package io.olc.tenant;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.nimbusds.jwt.JWTClaimNames;
import io.olc.model.Clock;
import io.olc.model.Digests;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.IdentityConfig;
import java.text.Normalizer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Verifies JWTs off the event loops, and remembers the good ones by hash. */
public final class JwtVerifier {
    private static final int MAX_CACHED_BYTES = 16 << 20;
    private static final int MAX_PENDING = 4096;
    private static final Duration MAX_WAIT = Duration.ofSeconds(10);
    private static final Refusal NO_KEYS = Refusal.of(
            ErrorCode.UNAVAILABLE, "The token's signing key is not known, and the issuer's keys cannot be fetched.");
    private static final Refusal BUSY =
            Refusal.of(ErrorCode.UNAVAILABLE, "Too many tokens are waiting to be verified.");

    /** @param generation that of the keys that verified it */
    record Verified(String tenant, Map<String, String> claims, long expiresMillis, long generation) {
        int bytes() {
            return 300
                    + 2 * tenant.length()
                    + claims.values().stream()
                            .mapToInt(value -> 60 + 2 * value.length())
                            .sum();
        }
    }

    private final Cache<String, Verified> byHash = Caffeine.newBuilder()
            .maximumWeight(MAX_CACHED_BYTES)
            .weigher((String hash, Verified token) -> token.bytes())
            .build();
    private final Semaphore pending = new Semaphore(MAX_PENDING);

    /** Apart, since anyone can make up a key id, and must not keep tokens of known keys waiting. */
    private final Semaphore awaitingKeys = new Semaphore(MAX_PENDING);

    private final IdentityConfig.Jwt config;
    private final Set<String> claimNames;
    private final IssuerKeys keys;
    private final Clock clock;

    private JwtVerifier(IdentityConfig.Jwt config, Set<String> claimNames, IssuerKeys keys, Clock clock) {
        this.config = config;
        this.claimNames = claimNames;
        this.keys = keys;
        this.clock = clock;
    }

    /** Keeps whatever still holds of {@code before}, so that a reload while the issuer is away loses no key. */
    public static JwtVerifier of(
            IdentityConfig.Jwt config, Set<String> claimNames, Clock clock, @Nullable JwtVerifier before) {
        if (before == null || !before.keys.serves(config)) {
            return new JwtVerifier(config, claimNames, new IssuerKeys(config, clock), clock);
        }
        return before.config.equals(config) && before.claimNames.equals(claimNames)
                ? before
                : new JwtVerifier(config, claimNames, before.keys, clock);
    }

    /** Fetches the issuer's keys if that is due. Blocks. */
    public void poll() {
        keys.poll();
    }

    /** Whether the last fetch of the issuer's keys failed. */
    public boolean failing() {
        return keys.failing();
    }

    @Nullable
    Verified cached(String sha256) {
        Verified token = byHash.getIfPresent(sha256);
        return token != null
                        && clock.epochMillis() < token.expiresMillis()
                        && token.generation() == keys.published().generation()
                ? token
                : null;
    }

    /** Fails with the refusal. A token whose key is unknown waits for the next fetch, as the key may be new. */
    Mono<Verified> verify(String text) {
        return within(pending, attempt(text, false))
                .switchIfEmpty(within(
                        awaitingKeys, Mono.defer(() -> keys.nextFetch().then(attempt(text, true)))))
                .timeout(MAX_WAIT, Mono.error(NO_KEYS::toException));
    }

    private static Mono<Verified> within(Semaphore places, Mono<Verified> work) {
        return Mono.defer(() ->
                places.tryAcquire() ? work.doFinally(signal -> places.release()) : Mono.error(BUSY.toException()));
    }

    private Mono<Verified> attempt(String text, boolean fetched) {
        return Mono.fromCallable(() -> check(text, fetched)).subscribeOn(Schedulers.boundedElastic());
    }

    /** Null if newer keys might verify it. */
    private @Nullable Verified check(String text, boolean fetched) {
        Jwt token = Jwt.read(text, config, clock.epochMillis());
        IssuerKeys.Published published = keys.published();
        var candidates = published.matching(token.header());
        if (candidates.stream().anyMatch(token::isSignedBy)) {
            Verified verified = claimsOf(token, published.generation());
            byHash.put(Digests.sha256Hex(text), verified);
            return verified;
        }
        boolean keyUnknown = candidates.isEmpty() || token.header().getKeyID() == null;
        if (keyUnknown && !fetched) {
            return null;
        }
        throw keyUnknown && keys.failing()
                ? NO_KEYS.toException()
                : Jwt.refused("is not signed by any of the issuer's keys");
    }

    private Verified claimsOf(Jwt token, long generation) {
        String tenant = token.claim(config.tenantClaim());
        if (tenant == null) {
            throw Jwt.refused("needs one value in its claim '" + config.tenantClaim() + "'");
        }
        Map<String, String> claims = new HashMap<>();
        claims.computeIfAbsent(JWTClaimNames.SUBJECT, token::claim);
        claimNames.forEach(name -> claims.computeIfAbsent(name, token::claim));
        // The file's names are in this form.
        return new Verified(
                Normalizer.normalize(tenant, Normalizer.Form.NFC),
                Map.copyOf(claims),
                token.expiresMillis(),
                generation);
    }
}
