package io.olc.bench.overhead;

import io.olc.bench.report.Samples;
import io.olc.bench.report.Table;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Machine;
import io.olc.bench.rig.Profiler;
import io.olc.bench.rig.Runs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code bin/bench overhead}. */
@Command(
        name = "overhead",
        sortOptions = false,
        description = {
            "CPU time a request, a streamed event and a refusal, and latency, beside nginx and Spring Cloud Gateway.",
            "Needs Linux, two idle CPUs, wrk and nginx. Takes about ten minutes."
        })
public final class OverheadCommand implements Callable<Integer> {
    /** With one processor the JVM would choose the serial collector, while {@code bin/olc} and the image name G1. */
    public static final List<String> JVM_OPTIONS = List.of(
            "-XX:ActiveProcessorCount=1",
            "-XX:+UseG1GC",
            "-XX:MaxNewSize=64m",
            "-XX:GCTimeRatio=1",
            "-Xms512m",
            "-Xmx512m");

    private static final int PROFILE_SECONDS = 10;
    private static final int LATENCY_WARM_SECONDS = 15;

    @Option(
            names = "--only",
            split = ",",
            paramLabel = "PEER",
            description = "Some of nginx, stock, tuned, gateway, pool_route and url_route.")
    private Set<Peer> peers = EnumSet.complementOf(EnumSet.of(Peer.BASELINE));

    @Option(
            names = "--baseline",
            paramLabel = "JAR",
            description = "Another build of the gateway, to run as one more peer.")
    private @Nullable Path baseline;

    @Mixin
    private Runs runs = new Runs(48, 5, 3);

    @Option(names = "--no-latency", description = "Leaves out the latency that each peer adds.")
    private boolean noLatency;

    @Option(names = "--profile", description = "Afterwards, writes the gateway's collapsed stacks to bench/target.")
    private boolean profile;

    @Override
    public Integer call() throws IOException, InterruptedException {
        List<Integer> cpus = checkPrerequisites();
        var jvmOptions = new ArrayList<>(JVM_OPTIONS);
        if (profile) {
            jvmOptions.addAll(Profiler.JVM_OPTIONS);
        }
        if (baseline != null) {
            peers.add(Peer.BASELINE);
        }
        try (var rig = new BenchRig(jvmOptions);
                var other = baseline == null ? null : BenchRig.ofJar(jvmOptions, baseline)) {
            String machine = Machine.describe(rig);
            var loads = new ArrayList<WrkLoad>();
            for (Workload workload : Workload.values()) {
                loads.add(new WrkLoad(rig, workload, cpus.get(0)));
            }
            List<Backend> backends = loads.stream().map(load -> load.backend).toList();
            Map<Peer, Proxy> proxies = new EnumMap<>(Peer.class);
            for (Peer peer : peers) {
                System.err.println("Starting and warming " + peer.title);
                Proxy proxy = peer.start(peer == Peer.BASELINE && other != null ? other : rig, backends);
                warm(proxy, loads, peer == Peer.NGINX ? 0 : runs.warmupSeconds);
                if (peer == Peer.GATEWAY || peer == Peer.BASELINE) {
                    loads.get(0).flood(proxy, Math.max(1, runs.warmupSeconds / 8));
                    warm(proxy, loads, runs.warmupSeconds / 4);
                }
                // The last CPU is the least likely to be the first one's other hardware thread.
                proxy.process().pin(rig, cpus.get(cpus.size() - 1));
                proxies.put(peer, proxy);
            }
            for (PeerResults results : measure(proxies, loads)) {
                System.out.println(results.table(Peer.STOCK.title, "stock"));
            }
            Proxy gateway = proxies.get(Peer.GATEWAY);
            if (gateway != null) {
                System.out.println(refusals(gateway, loads.get(0)));
            }
            if (profile) {
                profile(rig, Objects.requireNonNull(gateway), loads);
            }
            if (!noLatency) {
                // Last, since its calls are not in the gateway's accounts.
                rig.pin(ProcessHandle.current(), cpus.get(0));
                System.out.println(latencies(proxies, loads.get(0)));
            }
            System.out.printf(
                    "Median (least–most) of %d runs of %d s, each proxy on one CPU. %s, %s.%n",
                    runs.rounds, runs.seconds, machine, String.join(" ", jvmOptions));
        }
        return ExitCode.OK;
    }

    private List<Integer> checkPrerequisites() throws IOException {
        if (profile && !peers.contains(Peer.GATEWAY)) {
            throw new BenchFailure("--profile needs the gateway among the peers.");
        }
        return prerequisites(runs, peers.contains(Peer.NGINX) ? List.of("nginx") : List.of());
    }

    /** Returns the CPUs to run on. */
    public static List<Integer> prerequisites(Runs runs, List<String> morePrograms) throws IOException {
        runs.check();
        var programs = new ArrayList<>(List.of("wrk"));
        programs.addAll(morePrograms);
        BenchRig.require(programs);
        return Machine.twoCpus();
    }

    /** Alternates the workloads, so that code compiled for one is not thrown away when the other is measured. */
    private static void warm(Proxy proxy, List<WrkLoad> loads, int total) throws IOException, InterruptedException {
        for (int pass = 0; pass < 2; pass++) {
            for (WrkLoad load : loads) {
                int eighths = load.workload == Workload.CALLS ? 3 : 1;
                load.run(proxy, Math.max(1, total * eighths / 8));
            }
        }
    }

    /** The peers take turns, so that a slow spell of the machine falls on them all. */
    private List<PeerResults> measure(Map<Peer, Proxy> proxies, List<WrkLoad> loads)
            throws IOException, InterruptedException {
        Map<WrkLoad, PeerResults> results = new LinkedHashMap<>();
        for (int round = 1; round <= runs.rounds; round++) {
            System.err.println("Round " + round + " of " + runs.rounds);
            for (WrkLoad load : loads) {
                for (var proxy : proxies.entrySet()) {
                    results.computeIfAbsent(load, unused -> new PeerResults(load.workload.unit))
                            .add(proxy.getKey().title, load.run(proxy.getValue(), runs.seconds));
                }
            }
        }
        return List.copyOf(results.values());
    }

    private Table latencies(Map<Peer, Proxy> proxies, WrkLoad calls) {
        var latencies = new Latencies(calls.backend.url(), runs.seconds);
        proxies.forEach((peer, proxy) -> latencies.warm(proxy, peer == Peer.NGINX ? 1 : LATENCY_WARM_SECONDS));
        for (int round = 0; round < runs.rounds; round++) {
            latencies.runDirect();
            proxies.forEach((peer, proxy) -> latencies.run(peer.title, proxy));
        }
        return latencies.table();
    }

    private Table refusals(Proxy gateway, WrkLoad calls) throws IOException, InterruptedException {
        calls.flood(gateway, Math.max(1, runs.warmupSeconds / 4));
        calls.run(gateway, Math.max(1, runs.warmupSeconds / 8));
        var admitted = new ArrayList<Double>();
        var refused = new ArrayList<Double>();
        for (int round = 0; round < runs.rounds; round++) {
            admitted.add(calls.run(gateway, runs.seconds).cpuMicrosPerUnit());
            refused.add(calls.flood(gateway, runs.seconds).cpuMicrosPerUnit());
        }
        var each = new Samples(admitted);
        var eachRefused = new Samples(refused);
        return new Table("gateway's CPU µs an admitted call", "a refusal", "refusals ÷ admitted calls per CPU-second")
                .row(each.summary(), eachRefused.summary(), each.median() / eachRefused.median());
    }

    private static void profile(BenchRig rig, Proxy gateway, List<WrkLoad> loads)
            throws IOException, InterruptedException {
        var profiler = new Profiler(rig, gateway.process());
        for (WrkLoad load : loads) {
            Path stacks = BenchRig.checkout("bench/target/" + load.workload.model + ".collapsed");
            profiler.start();
            load.run(gateway, PROFILE_SECONDS);
            profiler.stop(stacks);
            System.err.println("Wrote " + stacks);
        }
        profiler.start();
        loads.get(0).flood(gateway, PROFILE_SECONDS);
        profiler.stop(BenchRig.checkout("bench/target/refusals.collapsed"));
    }
}
