package io.olc.app.status;

import io.olc.adaptive.BackendLoad;
import io.olc.app.status.Verdicts.Finding;
import io.olc.app.status.Verdicts.Level;
import io.olc.decision.Snapshot;
import io.olc.model.Durations;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import org.jspecify.annotations.Nullable;

/** An endpoint's health, and what it last said of its load. A signal that it did not give is null. */
record EndpointRow(
        String pool,
        String url,
        Finding health,
        int inFlight,
        @Nullable Double running,
        @Nullable Double waiting,
        @Nullable Double kvUsage) {
    static final String EJECTED = "Ejected";

    private static final long SILENT_MILLIS = 15_000;
    private static final long HUNG_MILLIS = 60_000;

    /** An idle endpoint is scraped every 15 s. */
    private static final long STALE_MILLIS = 60_000;

    private static final int SEVERAL_CALLS = 3;

    static EndpointRow of(
            Snapshot snapshot, Pool pool, Endpoint endpoint, EndpointWatch.Silence silence, Counts minute) {
        BackendLoad load = endpoint.lastLoad();
        boolean listingRefused = endpoint.wantsAnotherKey() && Cause.keyIsOurs(pool, snapshot);
        return new EndpointRow(
                pool.name(),
                endpoint.uri().toString(),
                health(pool, endpoint, listingRefused, silence, minute),
                pool.scheduler().inFlight(endpoint),
                known(load.running()),
                known(load.waiting()),
                known(load.kvUsage()));
    }

    private static Finding health(
            Pool pool, Endpoint endpoint, boolean listingRefused, EndpointWatch.Silence silence, Counts minute) {
        String trouble = endpoint.trouble();
        long keyRefused = minute.unserved(Cause.BACKEND_KEY);
        long failed = minute.unserved(Cause.BACKEND);
        String ofAll = " of the last minute's " + minute.calls() + " calls";
        if (!endpoint.open()) {
            return new Finding(Level.UNUSED, endpoint.drained() ? "Drained" : "Asleep", "It gets no new call.");
        }
        if (trouble != null) {
            return new Finding(Level.BAD, EJECTED, "It is ejected: " + trouble + ".");
        }
        if (keyRefused > 0 || (listingRefused && minute.answered() == 0)) {
            return new Finding(
                    Verdicts.notable(keyRefused, minute.calls()) ? Level.BAD : Level.WARN,
                    "Key refused",
                    pool.config().apiKey() == null
                            ? "It wants a key, and the pool has no api-key."
                            : "It refuses the pool's api-key.");
        }
        if (silence.unansweredMillis() >= SILENT_MILLIS) {
            return unanswered(endpoint, silence.unansweredMillis());
        }
        if (endpoint.silent()) {
            return new Finding(Level.WARN, "Not answering", "Its health check has timed out.");
        }
        if (failed >= SEVERAL_CALLS && Verdicts.notable(failed, minute.calls())) {
            return new Finding(Level.BAD, "Failing", failed + ofAll + " failed or timed out there.");
        }
        if (minute.slowStarts() >= SEVERAL_CALLS && Verdicts.notable(minute.slowStarts(), minute.calls())) {
            return new Finding(
                    Level.WARN, "Slow", "It took over 10 seconds to begin " + minute.slowStarts() + ofAll + ".");
        }
        if (silence.loadUnknownMillis() >= STALE_MILLIS) {
            return new Finding(Level.WARN, "Load unknown", "Its /metrics no longer tells its load.");
        }
        return new Finding(Level.OK, "Healthy", "");
    }

    private static Finding unanswered(Endpoint endpoint, long millis) {
        // Without a server's own count of tokens, a long unstreamed answer looks the same.
        boolean sure = endpoint.silent() || !Double.isNaN(endpoint.work().generated());
        return new Finding(
                sure && millis >= HUNG_MILLIS ? Level.BAD : Level.WARN,
                "Not answering",
                "It has had calls for " + Durations.spoken(millis) + " and shown no output."
                        + (sure ? "" : " It has hung, or is writing a long unstreamed answer."));
    }

    private static @Nullable Double known(double signal) {
        return Double.isNaN(signal) ? null : signal;
    }
}
