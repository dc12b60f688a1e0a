package io.olc.app.cli;

import io.olc.app.admin.AdminJson;
import io.olc.app.admin.UsageQuery;
import io.olc.app.admin.UsageReport;
import io.olc.app.cli.logs.LogFiles;
import io.olc.usage.LogTotals;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
        name = "usage",
        sortOptions = false,
        description = "Prints calls and tokens by period, tenant and model, from a gateway or from usage logs.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields
final class UsageCommand implements Callable<Integer> {
    enum Format {
        TABLE,
        CSV,
        JSON
    }

    @Spec
    private CommandSpec spec;

    @Option(names = "--by", paramLabel = "PERIOD", description = "day or month. Default: month.")
    private @Nullable String by;

    @Option(names = "--month", paramLabel = "YYYY-MM", description = "Only this month.")
    private @Nullable String month;

    @Option(names = "--from", paramLabel = "YYYY-MM-DD", description = "The first day.")
    private @Nullable String from;

    @Option(names = "--to", paramLabel = "YYYY-MM-DD", description = "The last day.")
    private @Nullable String to;

    @Option(names = "--tenant", paramLabel = "NAME", description = "Only this tenant.")
    private @Nullable String tenant;

    @Option(
            names = "--model",
            paramLabel = "NAME",
            description = "Only calls that named this model, or that it served.")
    private @Nullable String model;

    @Option(names = "--format", paramLabel = "FORMAT", description = "table, csv or json. Default: table.")
    private Format format = Format.TABLE;

    @Option(
            names = "--from-log",
            arity = "1..*",
            paramLabel = "FILE",
            description = "Add up these logs, plain or gzipped, and ask no gateway. - is standard input.")
    private List<Path> logs = new ArrayList<>();

    @Option(
            names = "--time-zone",
            paramLabel = "ZONE",
            description = "With --from-log, where days begin. Default: UTC.")
    private @Nullable ZoneId zone;

    @Mixin
    private AdminClient admin;

    @Override
    public Integer call() throws InterruptedException {
        if (logs.isEmpty() && zone != null) {
            throw new ParameterException(
                    spec.commandLine(), "--time-zone needs --from-log. A gateway goes by its file's time-zone.");
        }
        if (!logs.isEmpty() && admin.given()) {
            throw new ParameterException(
                    spec.commandLine(), "With --from-log no gateway is asked; drop --admin and --token.");
        }
        UsageReport report = logs.isEmpty() ? admin.get("/api/usage", parameters(), UsageReport.class) : fromLogs();
        PrintWriter out = spec.commandLine().getOut();
        switch (format) {
            case TABLE ->
                TextTable.print(
                        UsageReport.COLUMNS,
                        report.rows().stream().map(UsageReport.Row::cells).toList(),
                        out);
            case CSV -> out.print(report.csv());
            case JSON ->
                out.println(AdminJson.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(report));
        }
        out.flush();
        if (report.mayBeShort() != null) {
            throw new CommandException(TextTable.printable(report.mayBeShort().message()));
        }
        return 0;
    }

    private Map<String, String> parameters() {
        Map<String, String> parameters = new HashMap<>();
        parameters.computeIfAbsent("by", name -> by);
        parameters.computeIfAbsent("month", name -> month);
        parameters.computeIfAbsent("from", name -> from);
        parameters.computeIfAbsent("to", name -> to);
        parameters.computeIfAbsent("tenant", name -> tenant);
        parameters.computeIfAbsent("model", name -> model);
        return parameters;
    }

    private UsageReport fromLogs() {
        UsageQuery query = UsageQuery.of(parameters());
        ZoneId days = Objects.requireNonNullElse(zone, ZoneId.of("UTC"));
        LogTotals totals = new LogTotals(days);
        LogFiles.read(logs, totals.lines());
        spec.commandLine().getErr().println(LogFiles.summary(totals.lines(), totals.repeats()));
        if (totals.unchecked() > 0) {
            spec.commandLine()
                    .getErr()
                    .printf(
                            "The heap is too small to find repeats among the last %d records. If the logs overlap, raise -Xmx.%n",
                            totals.unchecked());
        }
        return query.report(totals.totals(), List.of(), days);
    }
}
