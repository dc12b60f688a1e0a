package io.olc.bench.wide;

import io.olc.bench.overhead.OverheadCommand;
import io.olc.bench.report.Samples;
import io.olc.bench.report.Table;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.wide.ApiShape.Size;
import io.olc.bench.wide.RouteCalls.Row;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** {@code bin/bench routes}. */
@Command(
        name = "routes",
        sortOptions = false,
        description = {
            "The time of one call on the routes that generate no text, small and large, through the gateway and direct.",
            "Takes under 90 seconds."
        })
public final class RoutesCommand implements Callable<Integer> {
    private static final int WARMUP_RUNS = 8;

    @Option(names = "--rounds", paramLabel = "N", description = "Measured runs of each row.")
    private int rounds = 3;

    @Option(names = "--millis", paramLabel = "N", description = "The length of a run.")
    private int millis = 200;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (rounds < 1 || millis < 1) {
            throw new BenchFailure("--rounds and --millis must be at least 1.");
        }
        var table = new Table("row", "direct, µs a call", "through the gateway", "added");
        for (Size size : Size.values()) {
            try (var server = new CannedServer();
                    var rig = new BenchRig(OverheadCommand.JVM_OPTIONS)) {
                System.err.println("Timing " + ApiShape.word(size) + " calls");
                List<Row> rows = new RouteCalls(rig, server, size).rows;
                for (int run = 0; run < WARMUP_RUNS; run++) {
                    rows.forEach(row -> micros(row.proxied()));
                }
                rows.forEach(row -> measure(row, table));
            }
        }
        System.out.println(table);
        System.out.printf("Median (least–most) of %d runs of %d ms, one call at a time.%n", rounds, millis);
        return ExitCode.OK;
    }

    /** The two take turns, so that a slow spell of the machine falls on both. */
    private void measure(Row row, Table table) {
        List<Double> directRuns = new ArrayList<>();
        List<Double> proxiedRuns = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            directRuns.add(micros(row.direct()));
            proxiedRuns.add(micros(row.proxied()));
        }
        var direct = new Samples(directRuns);
        var proxied = new Samples(proxiedRuns);
        table.row(
                row.name(),
                direct.wholeSummary(),
                proxied.wholeSummary(),
                Math.round(proxied.median() - direct.median()));
    }

    private double micros(RawRequest ask) {
        var callers = new Callers(1, (caller, turn) -> ask);
        long start = System.nanoTime();
        long calls = callers.callFor(Duration.ofMillis(millis));
        return (System.nanoTime() - start) / 1e3 / calls;
    }
}
