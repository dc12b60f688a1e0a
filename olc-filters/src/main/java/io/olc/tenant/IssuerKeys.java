package io.olc.tenant;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKMatcher;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.util.JSONObjectUtils;
import io.olc.model.Clock;
import io.olc.model.settings.IdentityConfig;
import java.io.IOException;
import java.net.URI;
import java.text.ParseException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/** An issuer's public keys. Only {@link #poll} fetches, and a fetch that fails leaves the keys as they were. */
final class IssuerKeys {
    private static final Logger log = LoggerFactory.getLogger(IssuerKeys.class);
    private static final Duration REFRESH = Duration.ofMinutes(1);
    private static final Duration RETRY = Duration.ofSeconds(10);
    private static final Duration MIN_PAUSE = Duration.ofSeconds(2);

    /** @param generation rises when a key is withdrawn, which voids what was verified before */
    record Published(List<JWK> keys, long generation) {
        List<JWK> matching(JWSHeader header) {
            return keys.stream()
                    .filter(JWKMatcher.forJWSHeader(header)::matches)
                    .toList();
        }
    }

    private final Fetcher fetcher = new Fetcher(1 << 20, Duration.ofSeconds(5));
    private final AtomicReference<@Nullable CompletableFuture<Void>> wanted = new AtomicReference<>();
    private final String issuer;
    private final @Nullable URI jwksUrl;
    private final Clock clock;
    private volatile Published published = new Published(List.of(), 0);
    private volatile @Nullable String failure;
    private long lastFetchNanos;

    IssuerKeys(IdentityConfig.Jwt config, Clock clock) {
        this.issuer = config.issuer();
        this.jwksUrl = config.jwksUrl();
        this.clock = clock;
        this.lastFetchNanos = clock.nanos() - REFRESH.toNanos();
    }

    boolean serves(IdentityConfig.Jwt config) {
        return issuer.equals(config.issuer()) && Objects.equals(jwksUrl, config.jwksUrl());
    }

    Published published() {
        return published;
    }

    boolean failing() {
        return failure != null;
    }

    /** Asks for a fetch that begins after now, and completes when it has ended, well or not. */
    Mono<Void> nextFetch() {
        var fetch = wanted.updateAndGet(asked -> asked == null ? new CompletableFuture<>() : asked);
        return Mono.fromFuture(Objects.requireNonNull(fetch), true);
    }

    /** Fetches if that is due. Blocks. */
    synchronized void poll() {
        Duration pause = wanted.get() != null ? MIN_PAUSE : failing() ? RETRY : REFRESH;
        if (clock.nanos() - lastFetchNanos < pause.toNanos()) {
            return;
        }
        lastFetchNanos = clock.nanos();
        CompletableFuture<Void> waiting = wanted.getAndSet(null);
        try {
            adopt(JWKSet.parse(text(jwksUrl == null ? discover() : jwksUrl))
                    .toPublicJWKSet()
                    .getKeys());
        } catch (IOException e) {
            fail(String.valueOf(e.getMessage()));
        } catch (ParseException | RuntimeException e) {
            fail("its discovery document or key set cannot be read (" + e + ")");
        } finally {
            if (waiting != null) {
                waiting.complete(null);
            }
        }
    }

    private void adopt(List<JWK> keys) {
        Published before = published;
        if (failing() || !keys.equals(before.keys())) {
            log.info("Public keys of {} in force: {}", issuer, keys.size());
        }
        published = new Published(keys, before.generation() + (keys.containsAll(before.keys()) ? 0 : 1));
        failure = null;
    }

    private void fail(String reason) {
        if (!reason.equals(failure)) {
            log.error(
                    "Cannot fetch the keys of {}; the {} last seen stay in force: {}",
                    issuer,
                    published.keys().size(),
                    reason);
        }
        failure = reason;
    }

    private URI discover() throws IOException, ParseException {
        URI url = URI.create(issuer.replaceFirst("/$", "") + "/.well-known/openid-configuration");
        Map<String, Object> document = JSONObjectUtils.parse(text(url));
        if (!issuer.equals(document.get("issuer"))) {
            throw new IOException(
                    url + " gives the issuer as " + document.get("issuer") + "; jwt.issuer must be the same");
        }
        URI keys = JSONObjectUtils.getURI(document, "jwks_uri");
        if (keys == null
                || !("https".equals(keys.getScheme()) || url.getScheme().equals(keys.getScheme()))) {
            throw new IOException(url + " gives no https jwks_uri");
        }
        return keys;
    }

    private String text(URI url) throws IOException {
        try {
            return new String(fetcher.get(url, Map.of()).body(), UTF_8);
        } catch (IOException e) {
            throw new IOException(url + " " + e.getMessage(), e);
        }
    }
}
