package io.olc.bench.peers;

import io.olc.bench.overhead.CpuRun;
import io.olc.bench.overhead.Proxy;
import io.olc.bench.overhead.Workload;
import io.olc.bench.overhead.Wrk;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.TokenTotals;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/** The loads that are sent through a peer to the stamping backend. After each, a peer that meters must have charged exactly. */
final class SpeedLoads {
    /** The first events of many streams are not their steady state. */
    private static final Duration SETTLING = Duration.ofMillis(400);

    interface Load<T> {
        T send() throws IOException, InterruptedException;
    }

    /**
     * Streams that were all open for a while.
     *
     * @param rigCores how much of its CPU the backend and the reader used
     */
    record Heard(int streams, CpuRun run, StampReader.Delays delays, double rigCores) {
        /** Whether nearly every event that was due came. */
        boolean atFullRate() {
            return run.unitsPerSecond() >= 0.95 * streams * StampingBackend.EVENTS_PER_SECOND;
        }
    }

    final StampingBackend backend;
    private final Wrk wrk;

    SpeedLoads(BenchRig rig, StampingBackend backend, int cpu) throws IOException {
        this.backend = backend;
        wrk = new Wrk(rig, Workload.CALLS, cpu);
    }

    CpuRun calls(Proxy proxy, int seconds) throws IOException, InterruptedException {
        return metered(proxy, () -> CpuRun.of(proxy.process(), () -> wrk.send(proxy.url(), seconds)));
    }

    CpuRun agents(Proxy proxy, AgentCalls agents, int seconds) throws IOException, InterruptedException {
        return metered(proxy, () -> CpuRun.of(proxy.process(), () -> agents.send(proxy.url(), seconds)));
    }

    /** Empty if the streams did not all open, or did not stay open. */
    Optional<Heard> streams(Proxy proxy, int streams, int seconds) throws IOException, InterruptedException {
        return metered(proxy, () -> listen(proxy.url(), proxy.process()::cpuTime, streams, seconds));
    }

    Optional<Heard> directStreams(int streams, int seconds) throws IOException, InterruptedException {
        return listen(backend.urls.get(0), () -> Duration.ZERO, streams, seconds);
    }

    <T> T metered(Proxy proxy, Load<T> load) throws IOException, InterruptedException {
        TokenTotals before = backend.served();
        T result = load.send();
        proxy.served(backend.served().minus(before));
        return result;
    }

    private Optional<Heard> listen(URI server, Supplier<Duration> cpuTime, int streams, int seconds)
            throws IOException, InterruptedException {
        try (var reader = new StampReader(backend, server, streams)) {
            if (!reader.awaitOpen()) {
                return Optional.empty();
            }
            backend.playStreams();
            Thread.sleep(SETTLING.toMillis());
            long rigBefore = rigNanos();
            Duration before = cpuTime.get();
            StampReader.Delays delays = reader.listen(Duration.ofSeconds(seconds));
            var run = new CpuRun(delays.events(), cpuTime.get().minus(before), delays.length());
            var heard = new Heard(
                    streams,
                    run,
                    delays,
                    (double) (rigNanos() - rigBefore) / delays.length().toNanos());
            return reader.allOpen() ? Optional.of(heard) : Optional.empty();
        }
    }

    private long rigNanos() {
        return backend.ask(ManagementFactory.getThreadMXBean()::getCurrentThreadCpuTime);
    }
}
