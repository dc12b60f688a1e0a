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
        return previous != null && request.api().takesPreviousResponse() && owned(facts, previous) == null
                ? notFound(previous)
                : request.refusalForTenants(
                        pool == null ? Set.of() : pool.config().allowFields());
    }

    /** Null where there are no tenants, unless the call's response may be stored. */
    public Forwarding.@Nullable Tenancy tenancy(
            RequestFacts facts, LlmRequest request, Pool pool, Endpoint endpoint, boolean saltInDoubt) {
        boolean open = facts.snapshot().tenants().open();
        if (open && !request.api().takesPreviousResponse()) {
            return null;
        }
        ResponseId previous = previous(facts, request);
        if (open && !marks(facts) && (previous == null || previous.mark() == null)) {
            return null;
        }
        String tenant = facts.caller().tenant();
        boolean salts = wantsSalt(facts, request, pool) && (saltInDoubt || pool.takesVllmFields(endpoint));
        return new Forwarding.Tenancy(
                salts ? secret.sign("cache", tenant, Objects.requireNonNullElse(request.cacheSalt(), "")) : null,
                previous == null ? null : previous.backendsId(),
                id -> idSuffix(facts, endpoint, id),
                !open);
    }

    /** Whether the call gets its tenant's cache salt at a server that takes one. */
    public static boolean wantsSalt(RequestFacts facts, LlmRequest request, Pool pool) {
        return !facts.snapshot().tenants().open()
                && !pool.config().shareCache()
                && request.api().takesCacheSalt();
    }

    /** What the caller gets after the id that an endpoint gave to a response. */
    public String idSuffix(RequestFacts facts, Endpoint keeper, String id) {
        String mark = marks(facts) ? ResponseId.suffixOf(keeper) : "";
        return facts.snapshot().tenants().open() ? mark : mark + secret.sign("response", owner(facts), id + mark);
    }

    private static boolean marks(RequestFacts facts) {
        return Routes.toPool(facts.route()) && facts.snapshot().pools().hasSeveralServers();
    }

    /** Null unless the call continues a response that is its caller's. */
    @Nullable
    ResponseId previous(RequestFacts facts, LlmRequest request) {
        String previous = request.previousResponseId();
        return previous == null || !request.api().takesPreviousResponse() ? null : owned(facts, previous);
    }

    /**
     * The URL with the backend's own id, if it names a stored response.
     *
     * @throws RefusedException if that is not the caller's
     */
    public URI ownUrl(RequestFacts facts, URI url) {
        Matcher named = STORED_RESPONSE.matcher(Objects.requireNonNullElse(url.getRawPath(), ""));
        if (!named.find()) {
            return url;
        }
        String given = UriUtils.decode(named.group(1), UTF_8);
        ResponseId id = owned(facts, given);
        if (id == null) {
            throw notFound(given).toException();
        }
        if (id.backendsId().equals(given)) {
            return url;
        }
        String path = url.getRawPath().substring(0, named.start(1))
                + UriUtils.encodePathSegment(id.backendsId(), UTF_8)
                + url.getRawPath().substring(named.end());
        return UriComponentsBuilder.fromUri(url).replacePath(path).build(true).toUri();
    }

    /** A stored response is a conversation, so it belongs to whom history does. No tenant's name has a slash. */
    private static String owner(RequestFacts facts) {
        String subject = facts.caller().subject();
        return facts.caller().tenant() + (subject == null ? "" : "/" + Digests.fingerprint(subject));
    }

    /** Null unless the gateway gave this id to the caller. */
    public @Nullable ResponseId owned(RequestFacts facts, String given) {
        if (facts.snapshot().tenants().open()) {
            return ResponseId.parse(given);
        }
        int end = Math.max(0, given.length() - FleetSecret.SIGNATURE_CHARS);
        String id = given.substring(0, end);
        return secret.verifies(given.substring(end), "response", owner(facts), id) ? ResponseId.parse(id) : null;
    }

    public static Refusal notFound(String id) {
        return Refusal.of(ErrorCode.NOT_FOUND, "The response '" + RequestTags.shortened(id) + "' was not found.");
    }
}
