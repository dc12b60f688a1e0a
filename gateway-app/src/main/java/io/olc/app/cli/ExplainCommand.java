package io.olc.app.cli;

import io.olc.app.admin.AdminJson;
import io.olc.app.cli.logs.PastDecision;
import io.olc.app.server.OfflineExplainer;
import io.olc.config.ConfigReader;
import io.olc.config.source.FileSource;
import io.olc.decision.Explanation;
import io.olc.decision.Sample;
import io.olc.limit.CounterStatus;
import io.olc.model.Durations;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
        name = "explain",
        sortOptions = false,
        description =
                "Shows what the gateway did with a past call, or would do with a request: its tags, rules, limits and the decision. Changes nothing.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields
final class ExplainCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Option(
            names = "--request-id",
            paramLabel = "ID",
            description = "A past call's x-request-id, the gateway's or the caller's.")
    private @Nullable String requestId;

    @Option(
            names = "--from-log",
            arity = "1..*",
            paramLabel = "FILE",
            description = "Find that call in these logs, plain or gzipped, and ask no gateway. - is standard input.")
    private List<Path> logs = new ArrayList<>();

    @Option(names = "--tenant", paramLabel = "NAME", description = "The caller's tenant.")
    private @Nullable String tenant;

    @Option(names = "--key-id", paramLabel = "ID", description = "The id of its key, as in a usage record.")
    private @Nullable String keyId;

    @Option(names = "--key", paramLabel = "KEY", description = "Its API key or token, in place of those two.")
    private @Nullable String key;

    @Option(names = "--model", paramLabel = "NAME", description = "The model, as the caller names it.")
    private @Nullable String model;

    @Option(names = "--path", paramLabel = "PATH", description = "With any query. Default: /v1/chat/completions.")
    private @Nullable String path;

    @Option(names = "--method", paramLabel = "METHOD", description = "Default: POST.")
    private @Nullable String method;

    @Option(names = "--ip", paramLabel = "ADDRESS", description = "The caller's address. Default: 127.0.0.1.")
    private @Nullable String ip;

    @Option(
            names = {"-H", "--header"},
            paramLabel = "'NAME: VALUE'",
            description = "A header, such as a session's id.")
    private List<String> headers = new ArrayList<>();

    @Option(names = "--tag", paramLabel = "NAME=VALUE", description = "The value of a tag that the file declares.")
    private @Nullable Map<String, String> tags;

    @Option(names = "--stream", description = "The call streams.")
    private @Nullable Boolean stream;

    @Option(
            names = "--body",
            paramLabel = "FILE",
            description = "The request's body, in place of --model and --stream.")
    private @Nullable Path body;

    @Option(names = "--input-tokens", paramLabel = "N", description = "In place of the gateway's estimate.")
    private @Nullable Long inputTokens;

    @Option(names = "--max-tokens", paramLabel = "N", description = "The cap on the output.")
    private @Nullable Long maxTokens;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Option(names = "--config", paramLabel = "FILE", description = "Go by this file alone, and ask no gateway.")
    private @Nullable Path file;

    @Mixin
    private AdminClient admin;

    @Override
    public Integer call() throws InterruptedException {
        if (requestId != null) {
            explainPast(requestId.strip());
            return 0;
        }
        if (!logs.isEmpty()) {
            throw new ParameterException(spec.commandLine(), "--from-log needs --request-id.");
        }
        if (file != null && admin.given()) {
            throw new ParameterException(
                    spec.commandLine(), "With --config no gateway is asked; drop --admin and --token.");
        }
        Sample sample = new Sample(
                tenant, keyId, key, model, path, method, ip, headers(), tags, body(), stream, inputTokens, maxTokens);
        Explanation explanation =
                file == null ? admin.post("/api/explain", sample, Explanation.class) : offline(file, sample);
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            out.println(AdminJson.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(explanation));
        } else {
            print(explanation, out);
        }
        return 0;
    }

    private void explainPast(String id) throws InterruptedException {
        Set<String> fitting = logs.isEmpty()
                ? Set.of("--request-id", "--json", "--admin", "--token")
                : Set.of("--request-id", "--json", "--from-log");
        for (var option : spec.commandLine().getParseResult().matchedOptions()) {
            if (!fitting.contains(option.longestName())) {
                throw new ParameterException(
                        spec.commandLine(),
                        "A past call is shown as it was recorded; drop " + option.longestName() + ".");
            }
        }
        PastDecision past = logs.isEmpty()
                ? admin.get("/api/calls", Map.of("id", id), PastDecision.class)
                : PastDecision.inLogs(logs, id);
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            out.println(AdminJson.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(past));
        } else {
            past.lines().forEach((label, text) -> line(out, label, text));
        }
    }

    private Map<String, String> headers() {
        Map<String, String> byName = new LinkedHashMap<>();
        for (String header : headers) {
            String[] parts = header.split(":", 2);
            if (parts.length < 2) {
                throw new ParameterException(spec.commandLine(), "Write a header as 'NAME: VALUE'.");
            }
            byName.putIfAbsent(parts[0].strip(), parts[1].strip());
        }
        return byName;
    }

    private @Nullable String body() {
        try {
            return body == null ? null : Files.readString(body);
        } catch (IOException e) {
            throw new CommandException("Cannot read " + body + ": " + e);
        }
    }

    private static Explanation offline(Path file, Sample sample) {
        try {
            return OfflineExplainer.explain(new ConfigReader(System.getenv()).read(new FileSource(file)), sample);
        } catch (IllegalArgumentException e) {
            throw new CommandException(String.valueOf(e.getMessage()));
        }
    }

    private static void print(Explanation explanation, PrintWriter out) {
        Explanation.Refused refusal = explanation.refusal();
        line(out, "Decision", refusal == null ? "passes" : describe(refusal));
        if (explanation.shadowRefusal() != null) {
            line(out, "In shadow", describe(explanation.shadowRefusal()));
        }
        line(
                out,
                "Tags",
                joined(explanation.tags().entrySet().stream().map(tag -> tag.getKey() + "=" + tag.getValue())));
        line(out, "Rules", joined(explanation.rules().stream().map(rule -> ruleName(rule.name(), rule.shadow()))));
        line(
                out,
                "Tokens",
                explanation.inputTokens() + " of input, " + explanation.reservedOutputTokens()
                        + " reserved for output");
        if (explanation.pool() != null) {
            line(out, "Pool", explanation.pool() + ", at priority " + explanation.priority());
        }
        explanation.notes().forEach(note -> line(out, "Note", note));
        if (!explanation.limits().isEmpty()) {
            out.println();
            TextTable.print(
                    List.of("rule", "limit", "granted", "used", "left", "resets in", "fits"),
                    explanation.limits().stream().map(ExplainCommand::cells).toList(),
                    out);
        }
    }

    private static List<Object> cells(Explanation.CheckedLimit limit) {
        CounterStatus counter = limit.counter();
        Long reset = counter.resetMs();
        return List.of(
                ruleName(counter.rule(), limit.shadow()),
                counter.limit(),
                counter.granted().toPlainString(),
                counter.used().toPlainString(),
                counter.remaining().toPlainString(),
                reset == null || reset == 0 ? "-" : Durations.spoken(reset),
                limit.fits() ? "yes" : "NO");
    }

    private static String ruleName(String name, boolean shadow) {
        return shadow ? name + " (shadow)" : name;
    }

    private static String describe(Explanation.Refused refusal) {
        return refusal.status() + " " + refusal.code() + ". " + refusal.message();
    }

    private static String joined(Stream<String> parts) {
        String text = parts.collect(Collectors.joining(", "));
        return text.isEmpty() ? "none" : text;
    }

    private static void line(PrintWriter out, String label, String text) {
        out.printf("%-10s %s%n", label + ":", TextTable.printable(text));
    }
}
