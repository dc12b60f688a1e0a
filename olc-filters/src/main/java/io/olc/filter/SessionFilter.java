package io.olc.filter;

import io.olc.model.RefusedException;
import io.olc.model.SessionConfig;
import io.olc.session.HotSessions;
import io.olc.session.SessionKey;
import io.olc.session.Sessions;
import java.util.Objects;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Finds an admitted inference call's session, whose limits the flow stage then takes with the rest. */
public final class SessionFilter extends Stage {
    private final HotSessions hot;

    public SessionFilter(HotSessions hot) {
        super(SESSION);
        this.hot = hot;
    }

    @Override
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        Sessions sessions = call.snapshot.sessions();
        String id = sessions == null || call.inference == null || !call.demand.metered()
                ? null
                : id(call, sessions.config());
        if (sessions == null || id == null || call.session != null || !sessions.matches(call.tags)) {
            return chain.filter(exchange);
        }
        SessionKey session;
        try {
            session = identify(call, sessions, id);
        } catch (RefusedException badId) {
            return OwnAnswers.refuse(call, badId.refusal());
        }
        call.session = session;
        // Where the id is the caller's key, it must not be shown.
        hot.add(
                credential(call).equals(id)
                        ? new SessionKey(session.tenant(), session.fingerprint(), session.fingerprint(), false)
                        : session);
        return chain.filter(exchange);
    }

    /** Null if the call has none. */
    static @Nullable String id(Call call, SessionConfig config) {
        String header = config.header();
        String id = header == null
                ? call.tags.get(Objects.requireNonNull(config.tag()))
                : call.exchange.getRequest().getHeaders().getFirst(header);
        return id == null || id.isEmpty() ? null : id;
    }

    /** @throws RefusedException if the id is malformed */
    static SessionKey identify(Call call, Sessions sessions, String id) {
        String tenant = call.caller().tenant();
        String subject = call.caller().subject();
        return subject == null
                ? sessions.identify(tenant, call.snapshot.tenants().open() ? credential(call) : "", id)
                : sessions.identifyPersonal(tenant, subject, id);
    }

    private static String credential(Call call) {
        HttpHeaders headers = call.exchange.getRequest().getHeaders();
        String apiKey = headers.getFirst(BackendHeaders.API_KEY);
        String authorization = headers.getFirst(HttpHeaders.AUTHORIZATION);
        // Both, if both are sent: the backend may check either.
        return authorization == null
                ? Objects.requireNonNullElse(apiKey, "")
                : Strings.CI.removeStart(authorization, "Bearer ") + (apiKey == null ? "" : "\n" + apiKey);
    }
}
