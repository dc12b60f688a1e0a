package io.olc.app.status;

import io.olc.boot.LiveConfig;
import io.olc.pool.Pool;
import io.olc.proxy.client.Drain;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.springframework.util.function.SingletonSupplier;

/** Describes this replica. The first use may ask DNS, so it is not for an event loop. */
final class ReplicaReporter {
    private static final String VERSION =
            Objects.requireNonNullElse(ReplicaReporter.class.getPackage().getImplementationVersion(), "unknown");

    private final LiveConfig config;
    private final Drain drain;
    private final ReplicaFindings findings;
    private final SingletonSupplier<String> name;

    ReplicaReporter(LiveConfig config, Drain drain, ReplicaFindings findings) {
        this.findings = findings;
        this.config = config;
        this.drain = drain;
        // The port tells apart the replicas of one host.
        int port = config.get().config().listen().port();
        name = SingletonSupplier.of(() -> host() + ":" + port);
    }

    /** Kubernetes and Docker set the variable to the name of the pod or container. */
    private static String host() {
        String named = System.getenv("HOSTNAME");
        try {
            return named == null || named.isBlank() ? InetAddress.getLocalHost().getHostName() : named;
        } catch (UnknownHostException e) {
            return "unnamed";
        }
    }

    String name() {
        return name.obtain();
    }

    ReplicaReport report(History.Minute minute) {
        Map<String, PoolLoad> pools = new HashMap<>();
        for (Pool pool : config.get().pools().all()) {
            pools.put(pool.name(), PoolLoad.of(pool, minute.tally()));
        }
        pools.values().removeIf(PoolLoad.IDLE::equals);
        return new ReplicaReport(
                name(),
                VERSION,
                config.get().config().hash(),
                !config.watcher().valid(),
                drain.draining(),
                findings.ofGateway(minute).stream()
                        .map(Verdicts.Finding::headline)
                        .toList(),
                Outcomes.of(minute.tally()),
                pools);
    }
}
