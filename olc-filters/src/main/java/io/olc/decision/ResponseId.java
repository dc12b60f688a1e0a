package io.olc.decision;

import io.olc.pool.Endpoint;
import org.jspecify.annotations.Nullable;

/**
 * The id of a stored response, less its signature. It names the endpoint that keeps it, so no replica has to remember that.
 *
 * @param mark null if the gateway had only one server
 */
public record ResponseId(String backendsId, @Nullable String mark) {
    private static final String AT = "_at";

    static ResponseId parse(String id) {
        int at = id.length() - Endpoint.MARK_CHARS - AT.length();
        return at > 0 && id.startsWith(AT, at)
                ? new ResponseId(id.substring(0, at), id.substring(at + AT.length()))
                : new ResponseId(id, null);
    }

    static String suffixOf(Endpoint keeper) {
        return AT + keeper.mark();
    }
}
