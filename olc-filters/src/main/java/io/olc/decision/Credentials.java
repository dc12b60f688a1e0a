package io.olc.decision;

import io.olc.tenant.Caller;
import java.util.Objects;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Finds who sent a request. */
public final class Credentials {

    private Credentials() {}

    /** The caller with this key, or with a token that was seen before. */
    public static @Nullable Caller known(RequestFacts facts) {
        RequestHead head = facts.head();
        return facts.snapshot()
                .tenants()
                .identify(head.header(RequestHead.AUTHORIZATION), head.header(RequestHead.API_KEY));
    }

    /** For a request that is not {@link #known}: the caller that its token names, or its refusal, on any thread. */
    public static Mono<Caller> verify(RequestFacts facts) {
        RequestHead head = facts.head();
        return facts.snapshot()
                .tenants()
                .verify(head.header(RequestHead.AUTHORIZATION), head.header(RequestHead.API_KEY));
    }

    /** Who among its tenant the caller is, as for a session's owner. Null if it stands for them all. */
    public static @Nullable String user(RequestFacts facts) {
        return facts.snapshot().tenants().open()
                ? text(facts.head())
                : facts.caller().subject();
    }

    /** Both headers, if both are sent, since a backend may check either. */
    static String text(RequestHead head) {
        String apiKey = head.header(RequestHead.API_KEY);
        String authorization = head.header(RequestHead.AUTHORIZATION);
        return authorization == null
                ? Objects.requireNonNullElse(apiKey, "")
                : Strings.CI.removeStart(authorization, "Bearer ") + (apiKey == null ? "" : "\n" + apiKey);
    }
}
