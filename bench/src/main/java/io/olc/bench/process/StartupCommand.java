package io.olc.bench.process;

import io.olc.bench.overhead.PlainProxy;
import io.olc.bench.report.Finding;
import io.olc.bench.report.Samples;
import io.olc.bench.report.Table;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.Child;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Http;
import io.olc.bench.rig.Machine;
import io.olc.bench.rig.TokenTotals;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code bin/bench startup}. */
@Command(
        name = "startup",
        description = {
            "Time from start to ready, beside stock Spring Cloud Gateway, and the time of olc check.",
            "Needs Linux. Takes about a minute."
        })
public final class StartupCommand implements Callable<Integer> {
    private static final String STOCK = "stock Spring Cloud Gateway";
    private static final Map<String, String> CHECKS =
            new TreeMap<>(Map.of("olc check", "per-user.yaml", "olc check, with routes", "teams.yaml"));

    @Option(names = "--rounds", paramLabel = "N", description = "Starts of each peer.")
    private int rounds = 5;

    private final Map<String, List<Double>> millis = new LinkedHashMap<>();

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (rounds < 1) {
            throw new BenchFailure("--rounds must be at least 1.");
        }
        try (var rig = new BenchRig(List.of())) {
            Map<StartMethod, List<String>> commands = new EnumMap<>(StartMethod.class);
            for (StartMethod launcher : StartMethod.values()) {
                System.err.println("Preparing " + launcher.title);
                commands.put(launcher, launcher.prepare(rig));
            }
            Backend backend = Backend.start(rig, "calls", "--instant");
            call(backend.url(), backend); // So that no peer pays for a cold backend or client.
            for (int round = 1; round <= rounds; round++) {
                System.err.println("Round " + round + " of " + rounds);
                timeStock(backend);
                for (var command : commands.entrySet()) {
                    timeGateway(command.getKey().title, command.getValue(), backend);
                }
            }
            System.out.printf("%s%n%n%s%n%s", Machine.describe(rig), table(), Finding.report(findings()));
        }
        return 0;
    }

    private void timeStock(Backend backend) throws IOException, InterruptedException {
        try (var rig = new BenchRig(List.of())) {
            long start = System.nanoTime();
            var stock = PlainProxy.stock(rig, List.of(backend));
            started(STOCK, start, stock.process(), stock.url(), backend);
        }
    }

    private void timeGateway(String peer, List<String> olc, Backend backend) throws IOException, InterruptedException {
        try (var rig = new BenchRig(List.of(), olc)) {
            long start = System.nanoTime();
            Gateway gateway = Gateway.start(rig, List.of(backend));
            started(peer, start, gateway.process(), gateway.url(), backend);
        }
        try (var rig = new BenchRig(List.of(), olc)) {
            for (var check : CHECKS.entrySet()) {
                String file =
                        BenchRig.checkout("config/examples/" + check.getValue()).toString();
                long start = System.nanoTime();
                rig.startOlc("check", List.of("check", "--no-secrets", file)).awaitOutput();
                add(peer, check.getKey(), System.nanoTime() - start);
            }
        }
    }

    private void started(String peer, long start, Child process, URI url, Backend backend)
            throws IOException, InterruptedException {
        add(peer, "ready", System.nanoTime() - start);
        call(url, backend);
        add(peer, "first call answered", System.nanoTime() - start);
        add(peer, "CPU time by then", process.cpuTime().toNanos());
    }

    private static void call(URI server, Backend backend) throws IOException, InterruptedException {
        Http.send(HttpRequest.newBuilder(server.resolve(ChatBody.PATH))
                .header("Authorization", Gateway.AUTHORIZATION)
                .header(PlainProxy.MODEL_HEADER, backend.model())
                .POST(HttpRequest.BodyPublishers.ofString(
                        ChatBody.UNSTREAMED.json(backend.model(), new TokenTotals(100, 4)))));
    }

    private void add(String peer, String measure, long nanos) {
        millis.computeIfAbsent(peer + ": " + measure, key -> new ArrayList<>()).add(nanos / 1e6);
    }

    private double median(String peer, String measure) {
        return new Samples(millis.getOrDefault(peer + ": " + measure, List.of())).median();
    }

    private Table table() {
        var table = new Table("measure", "ms: median (least–most)");
        millis.forEach((measure, values) -> table.row(measure, new Samples(values).wholeSummary()));
        return table;
    }

    private Map<String, List<Finding>> findings() {
        Map<String, List<Finding>> findings = new LinkedHashMap<>();
        for (StartMethod launcher : StartMethod.values()) {
            var found = new ArrayList<Finding>();
            found.add(Finding.atMost(
                    "ready ÷ stock's", median(launcher.title, "ready") / median(STOCK, "ready"), 0.5, "×"));
            CHECKS.keySet()
                    .forEach(check -> found.add(Finding.atMost(check, median(launcher.title, check), 1500, " ms")));
            findings.put(launcher.title, found);
        }
        return findings;
    }
}
