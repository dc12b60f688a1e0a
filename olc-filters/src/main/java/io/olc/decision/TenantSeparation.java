package io.olc.decision;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.llm.request.Forwarding;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Digests;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.tenant.FleetSecret;
import java.net.URI;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.web.util.UriComponentsBuilder;
import org.springframework.web.util.UriUtils;

/** Keeps tenants apart at a backend that knows nothing of them: in its prompt cache, and in its stored responses. */
public final class TenantSeparation {
    private static final Pattern STORED_RESPONSE =
            Pattern.compile("/v1/responses/(?!(?:input_tokens|compact)$)([^/]+)");

    private final FleetSecret secret;

    public TenantSeparation(FleetSecret secret) {
        this.secret = secret;
    }

    /** Why the call may not go to this pool; null if it may. */
    @Nullable
    Refusal refusal(RequestFacts facts, LlmRequest request, @Nullable Pool pool) {
        if (facts.snapshot().tenants().open()) {
            return null;
        }
        String previous = request.previousResponseId();
        return previous != null && request.api().takesPreviousResponse() && backendsId(facts, previous) == null
                ? notFound(previous)
                : request.refusalForTenants(
                        pool == null ? Set.of() : pool.config().allowFields());
    }

    /** Null where there are no tenants. */
    public Forwarding.@Nullable Tenancy tenancy(RequestFacts facts, LlmRequest request, Pool pool, Endpoint endpoint) {
        if (facts.snapshot().tenants().open()) {
            return null;
        }
        String tenant = facts.caller().tenant();
        boolean salts = !pool.config().shareCache()
                && pool.takesVllmFields(endpoint)
                && request.api().takesCacheSalt();
        String previous = request.previousResponseId();
        return new Forwarding.Tenancy(
                salts ? secret.sign("cache", tenant, Objects.requireNonNullElse(request.cacheSalt(), "")) : null,
                previous == null ? null : backendsId(facts, previous),
                id -> secret.sign("response", owner(facts), id));
    }

    /**
     * The URL with the backend's own id, if it names a stored response.
     *
     * @throws RefusedException if that is not the caller's
     */
    public URI ownUrl(RequestFacts facts, URI url) {
        Matcher named = STORED_RESPONSE.matcher(Objects.requireNonNullElse(url.getRawPath(), ""));
        if (facts.snapshot().tenants().open() || !named.find()) {
            return url;
        }
        String given = UriUtils.decode(named.group(1), UTF_8);
        if (backendsId(facts, given) == null) {
            throw notFound(given).toException();
        }
        String path = url.getRawPath().substring(0, named.end() - FleetSecret.SIGNATURE_CHARS)
                + url.getRawPath().substring(named.end());
        return UriComponentsBuilder.fromUri(url).replacePath(path).build(true).toUri();
    }

    /** A stored response is a conversation, so it belongs to whom history does. No tenant's name has a slash. */
    private static String owner(RequestFacts facts) {
        String subject = facts.caller().subject();
        return facts.caller().tenant() + (subject == null ? "" : "/" + Digests.fingerprint(subject));
    }

    /** Null unless the gateway gave this id to the caller. */
    private @Nullable String backendsId(RequestFacts facts, String given) {
        int end = Math.max(0, given.length() - FleetSecret.SIGNATURE_CHARS);
        String id = given.substring(0, end);
        return secret.verifies(given.substring(end), "response", owner(facts), id) ? id : null;
    }

    private static Refusal notFound(String id) {
        return Refusal.of(ErrorCode.NOT_FOUND, "The response '" + RequestTags.shortened(id) + "' was not found.");
    }
}
