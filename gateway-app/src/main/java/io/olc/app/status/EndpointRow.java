package io.olc.app.status;

import io.olc.adaptive.BackendLoad;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import org.jspecify.annotations.Nullable;

/** An endpoint's health, and what it last said of its load. A signal that it did not give is null. */
record EndpointRow(
        String pool,
        String url,
        boolean healthy,
        int inFlight,
        @Nullable Double running,
        @Nullable Double waiting,
        @Nullable Double kvUsage) {
    static EndpointRow of(Pool pool, Endpoint endpoint) {
        BackendLoad load = endpoint.lastLoad();
        return new EndpointRow(
                pool.name(),
                endpoint.uri().toString(),
                endpoint.works(),
                pool.scheduler().inFlight(endpoint),
                known(load.running()),
                known(load.waiting()),
                known(load.kvUsage()));
    }

    private static @Nullable Double known(double signal) {
        return Double.isNaN(signal) ? null : signal;
    }
}
