package io.olc.pool;

import io.olc.pool.http.Origin;
import java.net.URI;
import java.util.concurrent.atomic.AtomicInteger;

/** One model server of a pool. It outlives reloads that keep its URL. */
public final class Endpoint {
    private final URI uri;
    private final Origin origin;
    final AtomicInteger inFlight = new AtomicInteger();

    Endpoint(URI uri) {
        this.uri = uri;
        this.origin = new Origin(uri);
    }

    public URI uri() {
        return uri;
    }

    public Origin origin() {
        return origin;
    }
}
