package io.olc.bench.overload;

import io.olc.bench.overload.Scenarios.Scenario;
import io.olc.bench.report.Finding;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.simulation.FixedCap;
import io.olc.bench.simulation.RunOutcome;
import io.olc.bench.simulation.Setup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Prints each scenario's figures beside its targets. */
@Command(name = "overload", description = "Measures goodput under overload, beside no gateway and the best fixed cap.")
public final class OverloadCommand implements Callable<Integer> {
    @Parameters(
            paramLabel = "TRACES_DIR",
            description =
                    "Has AzureLLMInferenceTrace_conv.csv, AzureLLMInferenceTrace_code.csv and mooncake_synthetic_trace.jsonl.")
    Path traces = Path.of("");

    @Option(
            names = "--only",
            paramLabel = "TEXT",
            description = "Runs the scenarios whose names have this text. May be repeated.")
    List<String> only = new ArrayList<>();

    @Option(names = "--seeds", paramLabel = "N", description = "Takes this many runs together.")
    int seeds = 1;

    @Option(names = "--verbose", description = "Prints diagnostics of each run to standard error.")
    boolean verbose;

    @Option(names = "--held-out", description = "Runs the workloads and engines that the defaults were not tuned on.")
    boolean heldOut;

    @Option(names = "--chart", paramLabel = "FILE.svg", description = "Draws goodput against load instead.")
    @Nullable
    Path chart;

    @Option(
            names = "--sockets",
            description = "Runs the first scenarios in real time, with the packaged gateway and HAProxy.")
    boolean sockets;

    @Option(names = "--seconds", paramLabel = "N", description = "For how long calls arrive with --sockets.")
    int seconds = 180;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (seeds < 1 || seconds < 1) {
            throw new BenchFailure("--seeds and --seconds must be at least 1.");
        }
        if (Stream.of(heldOut, sockets, chart != null).filter(given -> given).count() > 1) {
            throw new BenchFailure("Choose one of --held-out, --sockets and --chart.");
        }
        var scenarios = new Scenarios(traces);
        if (chart != null) {
            Files.writeString(chart, Chart.draw(scenarios, seeds));
        } else {
            System.out.print(Finding.report(sockets ? overSockets(scenarios) : inVirtualTime(scenarios)));
        }
        return 0;
    }

    private Map<String, List<Finding>> inVirtualTime(Scenarios scenarios) {
        var findings = new LinkedHashMap<String, List<Finding>>();
        for (Scenario scenario : chosen(heldOut ? scenarios.heldOut() : scenarios.tuned())) {
            Trial trial = trial(scenario.setup());
            findings.put(scenario.name(), scenario.targets().apply(trial));
            if (verbose) {
                trial.diagnostics().forEach(line -> System.err.println(scenario.name() + " | " + line));
            }
        }
        return findings;
    }

    private Map<String, List<Finding>> overSockets(Scenarios scenarios) throws IOException, InterruptedException {
        BenchRig.require(List.of("haproxy"));
        var caps = new LinkedHashMap<Scenario, FixedCap>();
        for (Scenario scenario : chosen(scenarios.headline())) {
            ToDoubleFunction<RunOutcome> score = scenario.hasChat() ? Targets::chatInTime : RunOutcome::goodput;
            caps.put(scenario, trial(scenario.setup().seconds(seconds)).winningCap(score));
        }
        var findings = new LinkedHashMap<String, List<Finding>>();
        try (var rig = new BenchRig(List.of("-Xmx1g"));
                var run = new SocketRun(rig)) {
            run.run(caps, scenarios.code).forEach((scenario, measured) -> {
                var found = new ArrayList<>(
                        scenario.hasChat() ? Targets.chatBesideBatch(measured) : Targets.overload(measured));
                found.add(Finding.none("calls that ended in an error, on any path", measured.errors()));
                findings.put(scenario.name(), found);
                if (verbose) {
                    measured.diagnostics().forEach(line -> System.err.println(scenario.name() + " | " + line));
                }
            });
        }
        return findings;
    }

    private List<Scenario> chosen(List<Scenario> all) {
        List<Scenario> chosen = all.stream()
                .filter(scenario -> only.isEmpty() || only.stream().anyMatch(scenario.name()::contains))
                .toList();
        if (chosen.isEmpty()) {
            throw new BenchFailure("No scenario's name has " + String.join(" or ", only) + ".");
        }
        return chosen;
    }

    private Trial trial(Setup setup) {
        return new Trial(setup, seeds, BenchRig.checkout("bench/target/best-caps"));
    }
}
