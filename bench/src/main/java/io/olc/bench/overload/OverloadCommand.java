package io.olc.bench.overload;

import io.olc.bench.overload.Scenarios.Scenario;
import io.olc.bench.report.Table;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.Rig;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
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

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (seeds < 1) {
            throw new BenchFailure("--seeds must be at least 1.");
        }
        var scenarios = new Scenarios(traces);
        var findings = new LinkedHashMap<String, List<Finding>>();
        for (Scenario scenario : chosen(heldOut ? scenarios.heldOut() : scenarios.tuned())) {
            Trial trial = trial(scenario.setup());
            findings.put(scenario.name(), scenario.targets().apply(trial));
            if (verbose) {
                trial.diagnostics().forEach(line -> System.err.println(scenario.name() + " | " + line));
            }
        }
        print(findings);
        return 0;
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
        return new Trial(setup, seeds, Rig.checkout("bench/target/best-caps"));
    }

    private static void print(Map<String, List<Finding>> findings) {
        var table = new Table("scenario", "measure", "figure", "target", "result");
        findings.forEach((name, ofScenario) -> ofScenario.forEach(each ->
                table.row(name, each.measure(), each.figure(), each.target(), each.met() ? "met" : "**missed**")));
        List<Finding> all = findings.values().stream().flatMap(List::stream).toList();
        System.out.printf(
                "%s%n%d of %d targets met.%n",
                table, all.stream().filter(Finding::met).count(), all.size());
    }
}
