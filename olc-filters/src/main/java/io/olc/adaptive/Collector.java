package io.olc.adaptive;

import java.time.Duration;

/** Reads one kind of model server's metrics. Beans of this type are asked before the built-in ones. */
public interface Collector {
    /** Called off the event loops, for several endpoints at once. {@link BackendLoad#UNKNOWN} if it is another's page. */
    BackendLoad read(MetricsPage page);

    /** Asked of a page that {@link #read} has recognised. */
    default BackendWork work(MetricsPage page) {
        return BackendWork.UNKNOWN;
    }

    /** Asked of a page that {@link #read} has recognised. */
    default BackendCache cache(MetricsPage page) {
        return BackendCache.UNKNOWN;
    }

    /** Asked of a page that {@link #read} has recognised: whether the server is up, but will work on no call. */
    default boolean asleep(MetricsPage page) {
        return false;
    }

    /** Whether the server takes {@code cache_salt} and {@code continuous_usage_stats}, as vLLM does. */
    default boolean takesVllmFields() {
        return false;
    }

    /** For a server that frequent scrapes would harm: how long to leave it alone after each. */
    default Duration rest() {
        return Duration.ZERO;
    }
}
