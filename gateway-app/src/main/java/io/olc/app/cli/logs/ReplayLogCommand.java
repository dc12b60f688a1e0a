package io.olc.app.cli.logs;

import io.olc.app.admin.AdminJson;
import io.olc.app.cli.CommandException;
import io.olc.app.cli.TextTable;
import io.olc.app.server.OfflineExplainer;
import io.olc.config.ConfigException;
import io.olc.config.ConfigReader;
import io.olc.config.source.FileSource;
import io.olc.model.Clock;
import io.olc.model.settings.GatewayConfig;
import io.olc.replay.LogReplay;
import io.olc.replay.ReplayReport;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "replay",
        sortOptions = false,
        description = "Shows who a draft file would have refused among the calls of usage logs. Reaches no server.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields
public final class ReplayLogCommand implements Runnable {
    enum Format {
        TABLE,
        JSON
    }

    @Spec
    private CommandSpec spec;

    @Parameters(
            arity = "1..*",
            paramLabel = "LOG",
            description = "Usage logs in any order, plain or gzipped. - is standard input.")
    private List<Path> logs;

    @Option(
            names = "--config",
            required = true,
            paramLabel = "DRAFT",
            description = "The file to try. It needs none of its secrets.")
    private Path draft;

    @Option(names = "--format", paramLabel = "FORMAT", description = "table or json. Default: table.")
    private Format format = Format.TABLE;

    @Override
    public void run() {
        GatewayConfig config = ConfigReader.withoutSecrets(System.getenv()).read(new FileSource(draft));
        PrintWriter err = spec.commandLine().getErr();
        ReplayReport report;
        try (var replay = new LogReplay(OfflineExplainer.snapshot(config), new ProgressLines(err, Clock.SYSTEM))) {
            LogFiles.read(logs, replay.lines());
            report = replay.run(passedOver()).orElseThrow(() -> new CommandException("The logs have no records."));
            err.println(LogFiles.summary(replay.lines(), replay.repeats()));
        } catch (IOException | UncheckedIOException e) {
            throw new CommandException("Cannot sort the records in " + System.getProperty("java.io.tmpdir") + ": "
                    + e.getMessage() + ". Name another directory with -Djava.io.tmpdir in JAVA_OPTS.");
        }
        PrintWriter out = spec.commandLine().getOut();
        switch (format) {
            case TABLE -> print(report, out);
            case JSON ->
                out.println(AdminJson.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(report));
        }
        out.flush();
    }

    /** A missing key changes nothing, but a variable may also hold a limit's amount. */
    private List<String> passedOver() {
        try {
            new ConfigReader(System.getenv()).read(new FileSource(draft));
            return List.of();
        } catch (ConfigException missing) {
            String lines = missing.problems().stream()
                    .map(problem -> String.valueOf(problem.line()))
                    .distinct()
                    .collect(Collectors.joining(", "));
            return List.of("Lines of the draft whose secret or variable is missing: " + lines
                    + ". A rule, limit or price that needs one is left out.");
        }
    }

    private static void print(ReplayReport report, PrintWriter out) {
        if (!report.rows().isEmpty()) {
            TextTable.print(
                    List.of("rule", "tenant", "effect", "calls", "then", "draft", "first"),
                    report.rows().stream()
                            .map(row -> List.<Object>of(
                                    row.rule(),
                                    row.tenant(),
                                    row.effect(),
                                    row.calls(),
                                    row.then(),
                                    row.draft(),
                                    Objects.requireNonNullElse(row.first(), "-")))
                            .toList(),
                    out);
            out.println();
        }
        out.printf("Calls: %d, from %s to %s.%n", report.calls(), report.from(), report.to());
        out.printf(
                "Refused or cut: %d then, %d by the draft. Newly stopped: %d. Newly let through: %d.%n",
                report.stoppedThen(), report.stoppedByDraft(), report.newlyStopped(), report.newlyPassed());
        report.unjudged()
                .forEach(rule ->
                        out.println(TextTable.printable("Not judged: '%s', for %d calls: %s. What it did then stands."
                                .formatted(rule.rule(), rule.calls(), rule.reason()))));
        report.notes().forEach(note -> out.println("Note: " + TextTable.printable(note)));
    }
}
