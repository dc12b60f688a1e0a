package io.olc.bench.peers;

import io.olc.bench.overhead.OverheadCommand;
import io.olc.bench.overhead.Proxy;
import io.olc.bench.process.StartMethod;
import io.olc.bench.report.Finding;
import io.olc.bench.report.Table;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Machine;
import io.olc.bench.rig.Profiler;
import io.olc.bench.rig.Runs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code bin/bench peers}. */
@Command(
        name = "peers",
        sortOptions = false,
        description = {
            "Speed, and what users gain, beside vllm-router, smg, LiteLLM and plain nginx.",
            "Needs Linux, two idle CPUs, wrk, nginx and Python, and installs the peers from PyPI. Takes about 14 minutes."
        })
public final class PeersCommand implements Callable<Integer> {
    private static final int PROFILE_SECONDS = 10;
    /** In a shorter try, a single pause after the streams have opened would be the whole p99. */
    private static final int STREAM_WINDOWS = 4;

    private static final int WARM_STREAMS = 4_000;

    enum Part {
        CALLS("CPU for a 1 KB call"),
        EVENTS("CPU for a streamed event"),
        STREAMS("Streams on one core, at 50 events a second and under 20 ms added at p99"),
        AGENTS_CALL("An agent's 400 KB call, with prefix routing"),
        LATENCY("Latency added at 1,000 calls a second"),
        LOOPS("Two event loops"),
        WORK("Chat beside a flood, and coding agents");

        final String title;

        Part(String title) {
            this.title = title;
        }

        @Override
        public String toString() {
            return word(this);
        }
    }

    @Option(names = "--only", split = ",", paramLabel = "PART", description = "Some of ${COMPLETION-CANDIDATES}.")
    private Set<Part> parts = EnumSet.allOf(Part.class);

    @Option(names = "--peers", split = ",", paramLabel = "PEER", description = "Some of ${COMPLETION-CANDIDATES}.")
    private Set<Contender> peers = EnumSet.allOf(Contender.class);

    @Mixin
    private Runs runs = new Runs(35, 3, 2);

    @Option(names = "--steps", paramLabel = "N", description = "Tries in the search for the most streams.")
    private int steps = 5;

    @Option(names = "--work-seconds", paramLabel = "N", description = "How long the flood lasts, and the agents work.")
    private int workSeconds = 60;

    @Option(names = "--chart", paramLabel = "FILE", description = "Draws the result of the part `work` as an SVG.")
    private @Nullable Path chart;

    @Option(
            names = "--profile",
            description = "Also writes our collapsed stacks for calls, events and agents-call to bench/target.")
    private boolean profile;

    private final Map<String, List<Finding>> findings = new LinkedHashMap<>();

    static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (steps < 1 || workSeconds < 1) {
            throw new BenchFailure("--steps and --work-seconds must be at least 1.");
        }
        if (chart != null && !parts.contains(Part.WORK)) {
            throw new BenchFailure("--chart needs the part `work`.");
        }
        List<Integer> all = OverheadCommand.prerequisites(runs, List.of());
        // The last CPU is the least likely to be the first one's other hardware thread.
        List<Integer> cpus = List.of(all.get(0), all.get(all.size() - 1));
        parts = EnumSet.copyOf(parts);
        peers = EnumSet.copyOf(peers);
        if (!parts.contains(Part.LATENCY)) {
            peers.remove(Contender.STOCK);
        }
        try (var rig = new BenchRig(List.of())) {
            String machine = Machine.describe(rig);
            var olc = new ArrayList<>(StartMethod.SCRIPT.prepare(rig));
            if (profile) {
                olc.addAll(0, List.of("env", "JDK_JAVA_OPTIONS=" + String.join(" ", Profiler.JVM_OPTIONS)));
            }
            System.out.println(introduction());
            if (!parts.equals(Set.of(Part.WORK))) {
                measureSpeed(olc, cpus.get(0), cpus.get(1));
            }
            if (parts.contains(Part.WORK)) {
                rig.pin(
                        ProcessHandle.current(),
                        all.stream().mapToInt(Integer::intValue).toArray());
                var work = new WorkPart(peers, olc, all, workSeconds);
                print(Part.WORK, work.run(), "");
                if (chart != null) {
                    Files.writeString(chart, work.chart());
                }
            }
            System.out.printf(
                    "## Targets%n%n%s%nA figure with a range is the median (least–most) of %d runs of %d s. CPU is the whole process's. %s.%n",
                    Finding.report(findings), runs.rounds, runs.seconds, machine);
        }
        return ExitCode.OK;
    }

    private Table introduction() throws IOException {
        var table = new Table("proxy", "what it does for a call");
        for (Contender peer : peers) {
            table.row(peer.isLlmGateway() ? PypiPeers.pin(peer).replace("==", " ") : peer.title, peer.work);
        }
        return table;
    }

    private void measureSpeed(List<String> olc, int loadCpu, int peerCpu) throws IOException, InterruptedException {
        try (var backend = new StampingBackend();
                var rig = new BenchRig(OverheadCommand.JVM_OPTIONS, BenchRig.on(olc, peerCpu));
                var twoCores = new BenchRig(List.of(), BenchRig.on(olc, loadCpu, peerCpu))) {
            var deployment = new Deployment(Deployment.Purpose.SPEED, backend.urls, List.of(peerCpu));
            var lineup = new Lineup();
            for (Contender peer : peers) {
                lineup.start(peer, rig, deployment);
            }
            System.out.print(lineup.takeFailures());
            rig.pin(ProcessHandle.current(), loadCpu);
            var loads = new SpeedLoads(rig, backend, loadCpu);
            lineup.inTurn(peer -> true, (peer, proxy) -> {
                System.err.println("Warming " + peer.title);
                // A JVM's compilers finish sooner with a second core.
                proxy.process().pin(rig, loadCpu, peerCpu);
                try {
                    warm(peer, proxy, loads);
                } finally {
                    proxy.process().pin(rig, peerCpu);
                }
            });
            System.out.print(lineup.takeFailures());
            var costs = new CostParts(lineup, loads, runs);
            Proxy ours = lineup.get(Contender.OLC).orElse(null);
            for (Part part : parts) {
                PartReport report = switch (part) {
                    case CALLS -> costs.calls();
                    case EVENTS -> costs.events();
                    case STREAMS -> StreamSearch.run(lineup, loads, costs, steps, STREAM_WINDOWS * runs.seconds);
                    case AGENTS_CALL -> costs.agentsCall();
                    case LATENCY -> costs.latency();
                    case LOOPS -> ours == null ? null : LoopsPart.run(twoCores, deployment, ours, loads, runs);
                    case WORK -> null;
                };
                if (report != null) {
                    print(part, report, lineup.takeFailures());
                }
            }
            if (profile && ours != null) {
                profile(rig, ours, loads);
            }
        }
    }

    /** Alternates the loads, so that code compiled for one is not thrown away when another is measured. */
    private void warm(Contender peer, Proxy proxy, SpeedLoads loads) throws IOException, InterruptedException {
        if (peer == Contender.OLC) {
            int tenth = Math.max(1, runs.warmupSeconds / 10);
            for (int pass = 0; pass < 2; pass++) {
                // Enough new connections that their code is compiled too.
                loads.streams(proxy, WARM_STREAMS, 1);
                loads.streams(proxy, CostParts.STREAMS, tenth);
                loads.agents(proxy, new AgentCalls(), tenth);
                loads.calls(proxy, Math.max(1, runs.warmupSeconds / 2 - 2 * tenth));
            }
        } else {
            loads.calls(proxy, peer.isJvm() ? Math.max(1, runs.warmupSeconds * 2 / 3) : 1);
        }
    }

    private void profile(BenchRig rig, Proxy ours, SpeedLoads loads) throws IOException, InterruptedException {
        var profiler = new Profiler(rig, ours.process());
        Map<Part, SpeedLoads.Load<?>> profiled = Map.of(
                Part.CALLS, () -> loads.calls(ours, PROFILE_SECONDS),
                Part.EVENTS, () -> loads.streams(ours, CostParts.STREAMS, PROFILE_SECONDS),
                Part.AGENTS_CALL, () -> loads.agents(ours, new AgentCalls(), PROFILE_SECONDS));
        for (var entry : profiled.entrySet()) {
            if (parts.contains(entry.getKey())) {
                Path stacks = BenchRig.checkout("bench/target/peers-" + entry.getKey() + ".collapsed");
                profiler.start();
                entry.getValue().send();
                profiler.stop(stacks);
                System.err.println("Wrote " + stacks);
            }
        }
    }

    private void print(Part part, PartReport report, String failures) {
        findings.put(part.toString(), report.findings());
        System.out.printf("## %s%n%n%s%n%s", part.title, report.text(), failures);
        if (!report.findings().isEmpty()) {
            System.out.println(Finding.report(Map.of(part.toString(), report.findings())));
        }
    }
}
