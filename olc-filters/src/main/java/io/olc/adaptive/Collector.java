package io.olc.adaptive;

import java.time.Duration;

/** Reads one kind of model server's metrics. Beans of this type are asked before the built-in ones. */
public interface Collector {
    /** Called off the event loops, for several endpoints at once. {@link BackendLoad#UNKNOWN} if it is another's page. */
    BackendLoad read(MetricsPage page);

    /** For a server that frequent scrapes would harm: how long to leave it alone after each. */
    default Duration rest() {
        return Duration.ZERO;
    }
}
