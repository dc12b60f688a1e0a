package io.olc.bench.replay;

import io.olc.bench.report.Table;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Machine;
import io.olc.bench.rig.Poll;
import io.olc.bench.rig.TokenTotals;
import io.olc.bench.trace.Arrival;
import io.olc.bench.trace.Trace;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code bin/bench replay}. */
@Command(
        name = "replay",
        description = {
            "Replays a trace through the gateway, and exits 1 unless it charges exactly what the backend served.",
            "The trace gives times and lengths. The text is made up, and every second call is streamed."
        })
public final class ReplayCommand implements Callable<Integer> {
    private static final String MODEL = "llama-3-8b";
    private static final Duration SETTLING = Duration.ofSeconds(10);

    /** A sped-up backend falls behind while its JVM is cold, and the calls must wait for it rather than be shed. */
    private static final String SETTINGS = """
            pools: {replay: {endpoints: ['%s'], models: [%s], max-wait: {standard: 1h}}}
            tenants: {team: {keys: [%s]}}
            """;

    @Parameters(paramLabel = "TRACE", description = "An Azure LLM inference trace (CSV) or a Mooncake one (JSONL).")
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private Path file;

    @Option(names = "--speedup", paramLabel = "N", description = "How much faster the trace and the backend run.")
    private int speedup = 60;

    @Option(names = "--calls", paramLabel = "N", description = "Replays no more than the first N calls.")
    private int mostCalls = 100_000;

    /** Everyone's account of the same calls. */
    private record Accounts(TokenTotals sent, TokenTotals served, TokenTotals charged, TokenTotals logged) {
        static Accounts read(TokenTotals sent, Backend backend, Gateway gateway)
                throws IOException, InterruptedException {
            return new Accounts(sent, backend.served(), gateway.charged(), gateway.logged());
        }

        boolean agree() {
            return sent.equals(served) && charged.equals(served) && logged.equals(served);
        }

        Table table(long quotaSpent) {
            var table = new Table("counted by", "input tokens", "output tokens", "total");
            row(table, "the trace", sent);
            row(table, "the backend", served);
            row(table, "`olc_tokens_total`", charged);
            row(table, "the usage log", logged);
            return table.row("the quota's `x-ratelimit-remaining-tokens`", "", "", quotaSpent);
        }

        private static void row(Table table, String name, TokenTotals tokens) {
            table.row(name, tokens.input(), tokens.output(), tokens.total());
        }
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (speedup < 1 || mostCalls < 1) {
            throw new BenchFailure("--speedup and --calls must be at least 1.");
        }
        BenchRig.require(List.of("lscpu"));
        List<Arrival> trace = Trace.read(file).stream().limit(mostCalls).toList();
        TokenTotals sent = trace.stream().map(Player::tokens).reduce(TokenTotals.NONE, TokenTotals::plus);
        try (var rig = new BenchRig(List.of("-Xmx512m"))) {
            Backend backend = Backend.start(rig, MODEL, "--speed=" + speedup, "--no-enable-prefix-caching");

            Gateway gateway =
                    Gateway.serve(rig, SETTINGS.formatted(backend.url(), MODEL, Gateway.key(0)) + Gateway.RULES);
            System.err.println("Replaying " + trace.size() + " calls");
            Duration took = new Player(gateway, MODEL).play(trace, speedup);

            Poll.until(SETTLING, () -> Accounts.read(sent, backend, gateway).agree());
            Accounts accounts = Accounts.read(sent, backend, gateway);
            long quotaSpent = gateway.quotaSpent(MODEL, 0);
            System.out.println(accounts.table(quotaSpent));
            System.out.printf(
                    "%d calls of %s in %d s, half of them streamed, to the simulated backend. %s.%n",
                    trace.size(), file.getFileName(), took.toSeconds(), Machine.describe(rig));
            if (!accounts.agree() || quotaSpent != accounts.served().total()) {
                throw gateway.process().failure("and the backend do not agree");
            }
        }
        return ExitCode.OK;
    }
}
