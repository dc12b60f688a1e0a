package io.olc.decision;

import io.olc.model.RunningHash;
import io.olc.model.Tags;
import io.olc.model.settings.SessionConfig;
import io.olc.session.SessionKey;
import io.olc.session.Sessions;
import io.olc.tenant.Caller;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the session that a request belongs to. */
public final class SessionIds {
    private static final String DEFAULT_HEADER = "X-Session-Id";

    private SessionIds() {}

    /**
     * The session whose limits a call with these tags would count on; null if there is none.
     *
     * @throws RefusedException if the id is malformed
     */
    public static @Nullable SessionKey find(RequestTags own, Tags tags) {
        Sessions sessions = own.facts().snapshot().sessions();
        String id = sessions == null ? null : id(own);
        return sessions == null || id == null || !sessions.matches(tags) ? null : named(own.facts(), sessions, id);
    }

    /** @throws RefusedException if the id is malformed */
    public static SessionKey named(RequestFacts facts, Sessions sessions, String id) {
        Caller caller = facts.caller();
        String subject = caller.subject();
        return subject == null
                ? sessions.identify(
                        caller.tenant(), facts.snapshot().tenants().open() ? Credentials.text(facts.head()) : "", id)
                : sessions.identifyPersonal(caller.tenant(), subject, id);
    }

    /** Where the id is the caller's key, it must not be shown. */
    public static SessionKey shown(RequestFacts facts, SessionKey session) {
        return Credentials.text(facts.head()).equals(session.id())
                ? new SessionKey(session.tenant(), session.fingerprint(), session.fingerprint(), false)
                : session;
    }

    /** A hash of the session within its tenant, whether or not sessions have limits; 0 if there is none. */
    public static long hash(RequestTags tags) {
        String id = id(tags);
        return id == null ? 0 : new RunningHash(tags.facts().caller().tenant() + "/" + id).value();
    }

    private static @Nullable String id(RequestTags tags) {
        SessionConfig config = tags.facts().snapshot().config().sessions();
        String header = config == null ? DEFAULT_HEADER : config.header();
        String id = header != null
                ? tags.facts().head().header(header)
                : tags.get(Objects.requireNonNull(Objects.requireNonNull(config).tag()));
        return id == null || id.isEmpty() ? null : id;
    }
}
