package io.olc.bench.agents;

import static java.util.Objects.requireNonNull;

import io.olc.bench.report.Finding;
import io.olc.bench.report.Table;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.trace.AgentSession;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code bin/bench agents}. */
@Command(
        name = "agents",
        description = "Measures coding agents' turns in virtual time, beside no gateway and the best fixed cap.")
public final class AgentsCommand implements Callable<Integer> {
    @Parameters(paramLabel = "SESSIONS", description = "The path of coding_agent_sessions.jsonl.")
    Path trace = Path.of("");

    @Option(
            names = "--only",
            paramLabel = "TEXT",
            description = "Runs the scenarios whose names have this text. May be repeated.")
    List<String> only = new ArrayList<>();

    @Option(names = "--seeds", paramLabel = "N", description = "Takes this many runs together.")
    int seeds = 8;

    @Option(
            names = "--tuning-half",
            description = "Plays the odd lines' sessions, on which the defaults were tuned, and not the even lines'.")
    boolean tuningHalf;

    @Override
    public Integer call() throws IOException {
        if (seeds < 1) {
            throw new BenchFailure("--seeds must be at least 1.");
        }
        List<AgentSession> all = AgentSession.read(trace);
        if (all.size() < 2) {
            throw new BenchFailure(trace + ": needs two sessions or more");
        }
        List<AgentSession> half = IntStream.range(0, all.size())
                .filter(i -> (i % 2 == 0) == tuningHalf)
                .mapToObj(all::get)
                .toList();
        var findings = new LinkedHashMap<String, List<Finding>>();
        var details = new Table(
                "scenario",
                "path",
                "turns an hour",
                "output tokens a second",
                "mean prompt",
                "cache hits, %",
                "sessions finished",
                "minutes a session",
                "turns of an agent",
                "first token, s: median, p90",
                "failed tasks");
        for (AgentScenarios.Scenario scenario : new AgentScenarios(half).all()) {
            if (only.isEmpty() || only.stream().anyMatch(scenario.name()::contains)) {
                var trial = new AgentTrial(scenario.setup(), seeds);
                findings.put(scenario.name(), scenario.targets().apply(trial));
                describe(details, scenario.name(), trial.ran);
            }
        }
        if (findings.isEmpty()) {
            throw new BenchFailure("No scenario's name has " + String.join(" or ", only) + ".");
        }
        System.out.printf(
                "%s%n%s%nMinutes a session are the mean over the sessions that finished on every path.%n",
                Finding.report(findings), details);
        return 0;
    }

    private static void describe(Table table, String scenario, Map<String, AgentOutcome> paths) {
        var everywhere =
                new HashSet<>(paths.values().iterator().next().sessionMinutes().keySet());
        paths.values()
                .forEach(
                        outcome -> everywhere.retainAll(outcome.sessionMinutes().keySet()));
        paths.forEach((path, outcome) -> {
            Map<AgentOutcome.Session, Double> minutes = outcome.sessionMinutes();
            table.row(
                    scenario,
                    path,
                    Math.round(outcome.turnsPerHour()),
                    Math.round(outcome.outputPerSecond()),
                    Math.round(outcome.meanPromptTokens()),
                    Math.round(outcome.run().hitPercent()),
                    (long) minutes.size(),
                    everywhere.stream()
                            .mapToDouble(session -> requireNonNull(minutes.get(session)))
                            .average()
                            .orElse(Double.NaN),
                    outcome.turnsByAgent().getMin() + " to "
                            + outcome.turnsByAgent().getMax(),
                    String.format(
                            Locale.ROOT, "%.1f, %.0f", outcome.firstTokenSeconds(0.5), outcome.firstTokenSeconds(0.9)),
                    outcome.failedTasks());
        });
    }
}
