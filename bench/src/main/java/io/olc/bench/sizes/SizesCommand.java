package io.olc.bench.sizes;

import io.olc.bench.overhead.MeteredProxy;
import io.olc.bench.overhead.OverheadCommand;
import io.olc.bench.overhead.PlainProxy;
import io.olc.bench.overhead.Proxy;
import io.olc.bench.report.Samples;
import io.olc.bench.report.Table;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Machine;
import io.olc.bench.rig.Profiler;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** {@code bin/bench sizes}. */
@Command(
        name = "sizes",
        sortOptions = false,
        description = {
            "CPU time for prompts and replies of 100 KB to 10 MB, and how long they hold up a stream, beside Spring Cloud Gateway.",
            "Needs Linux and two idle CPUs. Takes under three minutes."
        })
public final class SizesCommand implements Callable<Integer> {
    private static final int LARGEST = 10_000_000;
    private static final List<Integer> SIZES = List.of(100_000, 1_000_000, LARGEST);
    private static final double MOST_CPU_RATIO = 2;
    private static final int PROFILE_MILLIS = 2000;

    /** One token's time on a busy GPU, which a reader does not notice. */
    private static final double MOST_ADDED_GAP_MILLIS = 25;

    @Option(names = "--only", split = ",", paramLabel = "SHAPE", description = "Some of ${COMPLETION-CANDIDATES}.")
    private Set<Shape> shapes = EnumSet.allOf(Shape.class);

    @Option(names = "--warmup", paramLabel = "SECONDS", description = "Unmeasured load for each proxy.")
    private int warmupSeconds = 30;

    @Option(names = "--rounds", paramLabel = "N", description = "Measured runs of each call through each proxy.")
    private int rounds = 3;

    @Option(names = "--millis", paramLabel = "N", description = "The length of a measured run.")
    private int millis = 300;

    @Option(names = "--profile", description = "Afterwards, writes the gateway's collapsed stacks to bench/target.")
    private boolean profile;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (rounds < 1 || millis < 1 || warmupSeconds < 0) {
            throw new BenchFailure("--rounds and --millis must be at least 1, and --warmup at least 0.");
        }
        List<Integer> cpus = Machine.twoCpus();
        var jvmOptions = new ArrayList<>(OverheadCommand.JVM_OPTIONS);
        if (profile) {
            jvmOptions.addAll(Profiler.JVM_OPTIONS);
        }
        List<Bulk> calls = shapes.stream()
                .flatMap(shape -> SIZES.stream()
                        .filter(size -> size == LARGEST || !shape.isReply())
                        .map(size -> new Bulk(shape, size)))
                .toList();
        try (var rig = new BenchRig(jvmOptions)) {
            List<Backend> backends = List.of(
                    Backend.start(rig, Shape.MODEL, "--instant"),
                    Backend.start(rig, Bystander.MODEL, "--tokens-per-second=" + Bystander.EVENTS_PER_SECOND));
            Proxy stock = PlainProxy.stock(rig, backends);
            Proxy gateway = new MeteredProxy(Gateway.start(rig, backends));
            var both = new Both(backends, stock, gateway);
            System.err.println("Warming");
            both.warm(calls, warmupSeconds);
            String machine = Machine.describe(rig);
            both.pin(rig, cpus);
            System.out.println(costs(both, calls));
            System.out.println(gaps(both, calls));
            if (profile) {
                profile(rig, gateway, calls);
            }
            System.out.printf(
                    "Median (least–most) of %d runs, each proxy on one CPU, its JIT compilers not counted. Every charge matched the backend's count. %s, %s.%n",
                    rounds, machine, String.join(" ", jvmOptions));
        }
        return ExitCode.OK;
    }

    private Table costs(Both both, List<Bulk> calls) throws IOException, InterruptedException {
        Comparison costs = both.measure(calls, rounds, (bulk, proxy) -> bulk.sendFor(proxy, millis));
        var table = new Table("call", "size", "stock's CPU µs a MB", "gateway's", "÷ stock", "target ≤ 2");
        for (Bulk bulk : calls) {
            Samples stock = costs.of(bulk, both.stock());
            Samples gateway = costs.of(bulk, both.gateway());
            double ratio = gateway.median() / stock.median();
            table.row(
                    bulk.shape.title,
                    bulk.size(),
                    stock.wholeSummary(),
                    gateway.wholeSummary(),
                    ratio,
                    result(ratio <= MOST_CPU_RATIO));
        }
        return table;
    }

    private Table gaps(Both both, List<Bulk> calls) throws IOException, InterruptedException {
        var worst = EnumSet.of(Shape.STREAMED, Shape.MESSAGES, Shape.TOKEN_IDS, Shape.FLOAT_REPLY);
        List<Bulk> largest = calls.stream()
                .filter(bulk -> bulk.bytes == LARGEST && worst.contains(bulk.shape))
                .toList();
        Comparison gaps = both.measure(largest, rounds, (bulk, proxy) -> {
            var gap = Bystander.largestGap(proxy);
            bulk.sendWhile(proxy, () -> !gap.isDone());
            return gap.join();
        });
        var table = new Table(
                "a stream of an event every 5 ms, beside 10 MB calls",
                "stock's largest gap, ms",
                "gateway's",
                "target ≤ stock + 25");
        for (Bulk bulk : largest) {
            Samples stock = gaps.of(bulk, both.stock());
            Samples gateway = gaps.of(bulk, both.gateway());
            table.row(
                    bulk.shape.title,
                    stock.summary(),
                    gateway.summary(),
                    result(gateway.median() <= stock.median() + MOST_ADDED_GAP_MILLIS));
        }
        return table;
    }

    private static String result(boolean met) {
        return met ? "met" : "**missed**";
    }

    private static void profile(BenchRig rig, Proxy gateway, List<Bulk> calls) throws IOException {
        var profiler = new Profiler(rig, gateway.process());
        for (Bulk bulk : calls) {
            if (bulk.bytes == LARGEST) {
                Path stacks =
                        BenchRig.checkout("bench/target/" + bulk.shape.name().toLowerCase(Locale.ROOT) + ".collapsed");
                profiler.start();
                bulk.sendFor(gateway, PROFILE_MILLIS);
                profiler.stop(stacks);
                System.err.println("Wrote " + stacks);
            }
        }
    }
}
