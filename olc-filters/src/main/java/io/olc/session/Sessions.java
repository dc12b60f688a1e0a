package io.olc.session;

import io.olc.limit.Counter;
import io.olc.limit.Limit;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.Tags;
import io.olc.model.Unit;
import io.olc.model.settings.Mode;
import io.olc.model.settings.SessionConfig;
import java.util.ArrayList;
import java.util.List;

/** The {@code sessions} of one configuration: which calls have one, and its limits. */
public final class Sessions {
    /** What a session's refusals give as their rule. */
    public static final String RULE = "sessions";

    public static final int MAX_ID_CHARS = 256;

    private static final Refusal BAD_ID = Refusal.of(
            ErrorCode.INVALID_REQUEST,
            "A session id is 1 to " + MAX_ID_CHARS + " printable ASCII characters, without spaces.");

    private final SessionConfig config;
    private final List<Limit> limits = new ArrayList<>();

    public Sessions(SessionConfig config, Mode mode, boolean shared) {
        this.config = config;
        if (mode != Mode.OFF) {
            Limit.Owner owner = new Limit.Owner(RULE, mode == Mode.SHADOW, null, shared);
            limits.add(Limit.ofSession(owner, Unit.REQUESTS, config.messages(), config.window()));
            Long tokens = config.tokens();
            if (tokens != null) {
                limits.add(Limit.ofSession(owner, Unit.TOKENS, tokens, config.window()));
            }
        }
    }

    public SessionConfig config() {
        return config;
    }

    public boolean matches(Tags tags) {
        return config.match().entrySet().stream()
                .allMatch(condition -> tags.satisfy(condition.getKey(), condition.getValue()));
    }

    /**
     * The session that an id names.
     *
     * @param credential what tells callers apart where there are no tenants; else empty
     * @throws io.olc.model.RefusedException if the id is malformed
     */
    public SessionKey identify(String tenant, String credential, String id) {
        return SessionKey.of(tenant, credential, checked(id), false);
    }

    /** The same for the user that a token names. */
    public SessionKey identifyPersonal(String tenant, String subject, String id) {
        return SessionKey.of(tenant, "sub " + subject, checked(id), true);
    }

    public static boolean isId(String id) {
        return !id.isEmpty() && id.length() <= MAX_ID_CHARS && id.chars().allMatch(c -> c > ' ' && c <= '~');
    }

    private static String checked(String id) {
        if (!isId(id)) {
            throw BAD_ID.toException();
        }
        return id;
    }

    public void addCounters(SessionKey session, List<Counter> counters) {
        limits.forEach(limit -> counters.add(new Counter(limit, session.tenant(), session.fingerprint())));
    }
}
