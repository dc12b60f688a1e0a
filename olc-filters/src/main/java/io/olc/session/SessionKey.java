package io.olc.session;

import io.olc.model.Digests;

/**
 * One session.
 *
 * @param id as the caller gave it
 * @param fingerprint stands for the id and its owner in whatever is stored
 * @param personal whether it belongs to one of the tenant's users
 */
public record SessionKey(String tenant, String id, String fingerprint, boolean personal) {
    /** @param owner what tells the tenant's callers apart; empty if nothing does */
    static SessionKey of(String tenant, String owner, String id, boolean personal) {
        return new SessionKey(tenant, id, Digests.fingerprint(tenant + "/" + id + " " + owner), personal);
    }

    /** The session of the same id that belongs to the whole tenant. */
    public SessionKey ofTenant() {
        return of(tenant, "", id, false);
    }
}
