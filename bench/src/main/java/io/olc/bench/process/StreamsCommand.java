package io.olc.bench.process;

import io.olc.bench.report.Finding;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Machine;
import io.olc.bench.rig.Poll;
import io.olc.bench.rig.TokenTotals;
import java.io.IOException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code bin/bench streams}. */
@Command(
        name = "streams",
        sortOptions = false,
        description = {
            "The gateway's peak resident memory with thousands of streams open.",
            "Needs Linux, and two file descriptors a stream. Takes about 80 s."
        })
public final class StreamsCommand implements Callable<Integer> {
    private static final int STREAM_SECONDS = 10;
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    /** One simulated backend stands for a fleet, so the pool's limit is fixed above the load. */
    private static final String SETTINGS = """
            pools: {streams: {endpoints: ['%s'], models: [streams], concurrency: %d}}
            tenants: {team: {keys: [%s]}}
            """;

    @Option(names = "--only", split = ",", paramLabel = "LAUNCHER", description = "Some of script and image.")
    private Set<StartMethod> launchers = EnumSet.allOf(StartMethod.class);

    @Option(names = "--streams", paramLabel = "N", description = "Streams open at once, up to 9,000.")
    private int streams = 5000;

    @Option(names = "--rounds", paramLabel = "N", description = "Streams of 10 s that each caller reads in turn.")
    private int rounds = 2;

    @Option(names = "--rate", paramLabel = "N", description = "Events a second in each stream.")
    private int rate = 4;

    @Option(names = "--input-tokens", paramLabel = "N", description = "Each prompt's size; 1,000 make about 5 KB.")
    private int inputTokens = 1000;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (streams < 1 || streams > 9000 || rounds < 1 || rate < 1 || inputTokens < ChatBody.LEAST_INPUT_TOKENS) {
            throw new BenchFailure("Give 1 to 9,000 streams, a positive --rounds and --rate, and at least "
                    + ChatBody.LEAST_INPUT_TOKENS + " input tokens.");
        }
        try (var rig = new BenchRig(List.of("-Xmx1g"))) {
            Backend backend = Backend.start(rig, "streams", "--tokens-per-second=" + rate);
            Map<String, List<Finding>> findings = new LinkedHashMap<>();
            for (StartMethod launcher : launchers) {
                System.err.println("Streaming through " + launcher.title);
                findings.put(launcher.title, measure(launcher.prepare(rig), backend));
            }
            System.out.printf("%s%n%n%s", Machine.describe(rig), Finding.report(findings));
        }
        return 0;
    }

    private List<Finding> measure(List<String> olc, Backend backend) throws IOException, InterruptedException {
        try (var rig = new BenchRig(List.of(), olc)) {

            Gateway gateway =
                    Gateway.serve(rig, SETTINGS.formatted(backend.url(), 2 * streams, Gateway.key(0)) + Gateway.RULES);
            var each = new TokenTotals(inputTokens, (long) rate * STREAM_SECONDS);
            var audience = new Audience(gateway.url(), ChatBody.STREAMED.json(backend.model(), each), PATIENCE);
            int callers = streams + streams / 20; // Some are always waiting for a first event.
            audience.listen(callers, rounds);
            double megabytes = gateway.process().peakResidentBytes() / 1e6;

            long due = each.total() * callers * rounds;
            Poll.until(Duration.ofSeconds(5), () -> gateway.charged().total() == due);
            return List.of(
                    Finding.atMost("peak resident memory", megabytes, 400, " MB"),
                    new Finding(
                            "most streams open",
                            "" + audience.mostOpen(),
                            "≥ " + streams,
                            audience.mostOpen() >= streams),
                    Finding.none("streams that failed", audience.failed()),
                    Finding.none("tokens miscounted", Math.abs(gateway.charged().total() - due)));
        }
    }
}
