package io.olc.bench.scale;

import io.olc.bench.process.StartMethod;
import io.olc.bench.report.Finding;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Machine;
import io.olc.bench.rig.Profiler;
import io.olc.bench.rig.Runs;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code bin/bench scale}. */
@Command(
        name = "scale",
        sortOptions = false,
        description = {
            "CPU time a request with 10,000 keys, 1,000 rules and a million counters, beside one rule; and reloads.",
            "Needs Linux, two idle CPUs and wrk. Takes under four minutes."
        })
public final class ScaleCommand implements Callable<Integer> {
    private static final int TENANTS = 1_000;
    private static final int KEYS = 10_000;
    private static final int RULES = 1_000;
    private static final int MOST_FILL_SECONDS = 600;
    private static final int PROFILE_SECONDS = 10;

    /** Long enough for a sweep, so that only the counters that last are counted. */
    private static final Duration SETTLING = Duration.ofSeconds(12);

    @Option(names = "--counters", paramLabel = "N", description = "Live counters to make before measuring.")
    private int counters = 1_000_000;

    @Mixin
    private Runs runs = new Runs(35, 5, 8);

    @Option(names = "--profile", description = "Afterwards, writes both gateways' collapsed stacks to bench/target.")
    private boolean profile;

    @Override
    public Integer call() throws IOException, InterruptedException {
        List<Integer> cpus = checkPrerequisites();
        var jvmOptions = new ArrayList<>(List.of("-XX:ActiveProcessorCount=1"));
        if (profile) {
            jvmOptions.addAll(Profiler.JVM_OPTIONS);
        }
        try (var plain = new BenchRig(List.of());
                var rig = new BenchRig(jvmOptions, script(plain, jvmOptions))) {
            Backend backend = Backend.start(rig, "llama", "--instant");
            backend.process().pin(rig, cpus.get(0));
            int users = (counters - 1) / Company.LASTING_COUNTERS_PER_USER + 1;
            var small = new Subject(rig, Company.SMALLEST, backend, cpus.get(0));
            var large = new Subject(rig, new Company(TENANTS, KEYS, RULES, users), backend, cpus.get(0));
            Map<String, List<Finding>> findings = new LinkedHashMap<>();
            findings.put("first reload", findings(large.reload()));

            System.err.println("Making " + counters + " counters, and warming both gateways");
            long bytesEach = fill(large, users, small);
            for (Subject subject : List.of(small, large)) {
                subject.gateway.process().pin(rig, cpus.get(cpus.size() - 1));
            }
            findings.put(
                    "1 KB calls",
                    List.of(Alternation.compare(
                            runs,
                            small,
                            "one key, one rule, one user",
                            large,
                            "%,d keys, %,d rules, %,d counters".formatted(KEYS, RULES, counters),
                            0.85)));
            if (profile) {
                // Each writes the profiler's library, which must not change once a JVM has loaded it.
                var ofSmall = new Profiler(rig, small.gateway.process());
                var ofLarge = new Profiler(rig, large.gateway.process());
                profile(ofSmall, small, "one-rule");
                profile(ofLarge, large, "scale");
            }
            findings.put("later reload, on one CPU", findings(large.reload()));
            findings.put("reload on one saturated CPU", List.of(effect(large.reloadUnderLoad())));
            small.checkCharges();
            large.checkCharges();
            System.out.println(Finding.report(findings));
            System.out.printf(
                    "%,d live counters of %d heap bytes each; a file of %,d bytes.%n",
                    liveCounters(large), bytesEach, Files.size(large.gateway.config()));
            System.out.printf(
                    "Median (least–most) of %d runs of %d s, each gateway on one CPU. %s, %s.%n",
                    runs.rounds, runs.seconds, Machine.describe(rig), String.join(" ", jvmOptions));
        }
        return ExitCode.OK;
    }

    /** With the heap and collector that users get. */
    private static List<String> script(BenchRig rig, List<String> jvmOptions) throws IOException, InterruptedException {
        var olc = new ArrayList<>(List.of("env", "JAVA_OPTS=" + String.join(" ", jvmOptions)));
        olc.addAll(StartMethod.SCRIPT.prepare(rig));
        return olc;
    }

    private List<Integer> checkPrerequisites() throws IOException {
        runs.check();
        if (counters < 10 * KEYS) {
            throw new BenchFailure("--counters must be at least " + 10 * KEYS + ".");
        }
        BenchRig.require(List.of("wrk"));
        return Machine.twoCpus();
    }

    /** Has every user call, warms both gateways, and returns the heap bytes that a counter took. */
    private long fill(Subject large, int users, Subject small) throws IOException, InterruptedException {
        long start = System.nanoTime();
        large.run(MOST_FILL_SECONDS, KEYS);
        long heapBefore = large.liveHeapBytes();
        double countersBefore = large.gateway.metric("olc_local_counters");
        large.run(MOST_FILL_SECONDS, users - large.calls());
        long filledSeconds = Duration.ofNanos(System.nanoTime() - start).toSeconds();
        large.run((int) Math.max(1, runs.warmupSeconds - filledSeconds));
        small.run(runs.warmupSeconds);
        Thread.sleep(Math.max(0, SETTLING.minusSeconds(runs.warmupSeconds).toMillis()));
        return Math.round((large.liveHeapBytes() - heapBefore) / (liveCounters(large) - countersBefore));
    }

    private long liveCounters(Subject large) throws IOException, InterruptedException {
        long live = Math.round(large.gateway.metric("olc_local_counters"));
        long merged = Math.round(large.gateway.metric("olc_counter_overflows_total"));
        if (live < counters || merged > 0) {
            throw new BenchFailure("The gateway holds %d counters of %d, and had no room for a new one %d times."
                    .formatted(live, counters, merged));
        }
        return live;
    }

    private static List<Finding> findings(Subject.Reload reload) {
        return List.of(Finding.atMost("read, compile and swap", reload.workMillis(), 1000, " ms"), effect(reload));
    }

    private static Finding effect(Subject.Reload reload) {
        return Finding.atMost("from write to effect", reload.writeToEffectMillis(), 2000, " ms");
    }

    private static void profile(Profiler profiler, Subject subject, String name)
            throws IOException, InterruptedException {

        profiler.start();
        long before = subject.calls();
        subject.run(PROFILE_SECONDS);
        profiler.stop(BenchRig.checkout("bench/target/" + name + ".collapsed"));
        System.err.printf("Wrote bench/target/%s.collapsed, of %d calls%n", name, subject.calls() - before);
    }
}
