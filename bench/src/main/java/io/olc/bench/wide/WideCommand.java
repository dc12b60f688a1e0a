package io.olc.bench.wide;

import com.nimbusds.jose.JOSEException;
import io.olc.bench.overhead.OverheadCommand;
import io.olc.bench.report.Samples;
import io.olc.bench.report.Table;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Issuer;
import io.olc.bench.rig.Machine;
import io.olc.bench.rig.Profiler;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** {@code bin/bench wide}. */
@Command(
        name = "wide",
        sortOptions = false,
        description = {
            "CPU time of each API, routes, sessions, tokens, the admin port, olc usage and olc replay, beside a plain chat call.",
            "Needs Linux. Takes about five minutes."
        })
public final class WideCommand implements Callable<Integer> {
    private static final List<String> JVM_OPTIONS = OverheadCommand.JVM_OPTIONS;
    private static final Duration PROFILE_TIME = Duration.ofSeconds(3);

    @Option(
            names = "--only",
            split = ",",
            paramLabel = "PREFIX",
            description = "Only the rows whose names start so, such as jwt,metrics/large.")
    private List<String> prefixes = new ArrayList<>();

    @Option(names = "--warmup", paramLabel = "SECONDS", description = "Unmeasured plain calls at the start.")
    private int warmupSeconds = 15;

    @Option(names = "--rounds", paramLabel = "N", description = "Measured runs of each row, after two unmeasured.")
    private int rounds = 3;

    @Option(names = "--millis", paramLabel = "N", description = "The length of a run.")
    private int millis = 400;

    @Option(names = "--profile", description = "Afterwards, writes each row's collapsed stacks to bench/target.")
    private boolean profile;

    @Override
    public Integer call() throws IOException, InterruptedException, JOSEException {
        if (rounds < 1 || millis < 1 || warmupSeconds < 0) {
            throw new BenchFailure("--rounds and --millis must be at least 1, and --warmup at least 0.");
        }
        BenchRig.require(List.of("lscpu"));
        var jvmOptions = new ArrayList<>(JVM_OPTIONS);
        if (profile) {
            jvmOptions.addAll(Profiler.JVM_OPTIONS);
        }
        try (var rig = new BenchRig(jvmOptions);
                var issuer = new Issuer()) {
            Map<String, TimedJob> jobs = prepare(new Jobs(rig, issuer).byName);
            System.out.println(table(measure(jobs)));
            System.out.printf(
                    "Median (least–most) of %d runs of %d ms. %s, %s.%n",
                    rounds, millis, Machine.describe(rig), String.join(" ", jvmOptions));
            if (profile) {
                profile(rig, jobs);
            }
        }
        return ExitCode.OK;
    }

    private Map<String, TimedJob> prepare(Map<String, Jobs.Recipe> recipes) throws IOException, InterruptedException {
        for (String prefix : prefixes) {
            if (recipes.keySet().stream().noneMatch(name -> name.startsWith(prefix))) {
                throw new BenchFailure("No row starts with '" + prefix + "'. The rows are "
                        + String.join(", ", recipes.keySet()) + ".");
            }
        }
        System.err.println("Preparing");
        Map<String, TimedJob> jobs = new LinkedHashMap<>();
        for (var recipe : recipes.entrySet()) {
            String name = recipe.getKey();
            if (prefixes.isEmpty()
                    || name.equals(Jobs.PLAIN)
                    || prefixes.stream().anyMatch(name::startsWith)) {
                jobs.put(name, recipe.getValue().prepare());
            }
        }
        return jobs;
    }

    /** The rows take turns, so that a slow spell of the machine falls on them all. */
    private Map<String, List<Double>> measure(Map<String, TimedJob> jobs) throws IOException, InterruptedException {
        System.err.println("Warming");
        warm(jobs);
        TimedJob plain = Objects.requireNonNull(jobs.get(Jobs.PLAIN));
        plain.run(Duration.ofSeconds(warmupSeconds));
        warm(jobs);
        Map<String, List<Double>> micros = new LinkedHashMap<>();
        for (int round = 1; round <= rounds; round++) {
            System.err.println("Round " + round + " of " + rounds);
            // Straight after the last rows it costs up to half more, which would flatter every ratio.
            plain.run(Duration.ofSeconds(2));
            for (var job : jobs.entrySet()) {
                micros.computeIfAbsent(job.getKey(), name -> new ArrayList<>())
                        .add(job.getValue().run(Duration.ofMillis(millis)));
            }
        }
        return micros;
    }

    private void warm(Map<String, TimedJob> jobs) throws IOException, InterruptedException {
        for (TimedJob job : jobs.values()) {
            if (job instanceof TimedJob.Served) {
                job.run(Duration.ofMillis(millis));
            }
        }
    }

    private static Table table(Map<String, List<Double>> micros) {
        double plain = new Samples(Objects.requireNonNull(micros.get(Jobs.PLAIN))).median();
        var table = new Table("row", "CPU µs an operation", "÷ " + Jobs.PLAIN);
        micros.forEach((name, values) -> {
            var samples = new Samples(values);
            table.row(name, samples.wholeSummary(), samples.median() / plain);
        });
        return table;
    }

    private static void profile(BenchRig rig, Map<String, TimedJob> jobs) throws IOException, InterruptedException {
        for (var job : jobs.entrySet()) {
            if (job.getValue() instanceof TimedJob.Served served) {
                var profiler = new Profiler(rig, served.gateway());
                Path stacks = BenchRig.checkout("bench/target/" + job.getKey().replace('/', '-') + ".collapsed");
                profiler.start();
                served.run(PROFILE_TIME);
                profiler.stop(stacks);
                System.err.println("Wrote " + stacks);
            }
        }
    }
}
