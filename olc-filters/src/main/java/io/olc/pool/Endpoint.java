package io.olc.pool;

import io.olc.pool.http.Origin;
import java.net.URI;

/** One model server of a pool. It outlives reloads that keep its URL. */
public final class Endpoint {
    /** How a call went, as far as the endpoint is to blame. */
    public enum Result {
        SERVED,
        /** A 5xx, a broken answer or a timeout. */
        FAILED,
        UNREACHABLE
    }

    final Health health = new Health();
    private final URI uri;
    private final Origin origin;

    Endpoint(URI uri) {
        this.uri = uri;
        this.origin = new Origin(uri);
    }

    public URI uri() {
        return uri;
    }

    public boolean healthy() {
        return health.trouble() == null;
    }

    public Origin origin() {
        return origin;
    }
}
