package io.olc.decision;

import io.olc.model.RunningHash;
import io.olc.model.Tags;
import io.olc.model.settings.SessionConfig;
import io.olc.session.SessionKey;
import io.olc.session.Sessions;
import io.olc.tenant.Caller;
import org.jspecify.annotations.Nullable;

/** Finds the session that a request belongs to. */
public final class SessionIds {
    private static final String DEFAULT_HEADER = "X-Session-Id";
    private static final String CLAUDE_CODE_HEADER = "x-claude-code-session-id";
    private static final String CODEX_HEADER = "session-id";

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

    /** Whether only an agent's own header can have named the session. An agent sends its whole conversation each time. */
    public static boolean isAgents(RequestHead head, SessionConfig config) {
        return config.header() == null && config.tag() == null && present(head.header(DEFAULT_HEADER)) == null;
    }

    private static @Nullable String id(RequestTags tags) {
        SessionConfig config = tags.facts().snapshot().config().sessions();
        RequestHead head = tags.facts().head();
        if (config != null && config.tag() != null) {
            return present(tags.get(config.tag()));
        }
        if (config != null && config.header() != null) {
            return present(head.header(config.header()));
        }
        String id = present(head.header(DEFAULT_HEADER));
        return id != null ? id : agentsId(head);
    }

    /** These headers are not meant for the gateway, so a malformed one refuses nothing. */
    private static @Nullable String agentsId(RequestHead head) {
        String id = head.header(CLAUDE_CODE_HEADER);
        id = id != null ? id : head.header(CODEX_HEADER);
        return id != null && Sessions.isId(id) ? id : null;
    }

    private static @Nullable String present(@Nullable String id) {
        return id == null || id.isEmpty() ? null : id;
    }
}
