package io.olc.app.cli;

import io.olc.config.DefaultListeners;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a gateway that has no file listens. */
final class Listeners {
    @Option(names = "--listen", paramLabel = "HOST:PORT", description = "For callers. Default: 127.0.0.1:8080.")
    private @Nullable String listen;

    @Option(
            names = "--admin-listen",
            paramLabel = "HOST:PORT",
            description = "For metrics and health probes. Default: 127.0.0.1:9090.")
    private @Nullable String adminListen;

    boolean given() {
        return listen != null || adminListen != null;
    }

    /** As the variables that the built-in files read. */
    void addTo(Map<String, String> variables) {
        DefaultListeners defaults = DefaultListeners.in(System.getenv());
        variables.put("LISTEN", listen == null ? defaults.calls().toString() : listen);
        variables.put("ADMIN_LISTEN", adminListen == null ? defaults.admin().toString() : adminListen);
    }
}
