package io.olc.bench.overhead;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.Child;
import io.olc.bench.rig.CpuReading;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.TokenTotals;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.core.io.ClassPathResource;

/** One workload's two ends: wrk, and the mock that answers it. */
final class WrkLoad {
    /** How long after its time a run's last calls may take. A cold JVM on a busy machine needs much of it. */
    private static final int GRACE_SECONDS = 60;

    private static final Pattern ANSWERED = Pattern.compile("^answered (\\d+)$", Pattern.MULTILINE);

    /** What one run through one peer measured. */
    record Run(long units, Duration cpu, Duration elapsed) {
        double cpuMicrosPerUnit() {
            return cpu.toNanos() / 1e3 / units;
        }

        double unitsPerSecond() {
            return units * 1e9 / elapsed.toNanos();
        }
    }

    final Workload workload;
    final Backend backend;
    private final BenchRig rig;
    private final int cpu;
    private final Path script;

    /** Both ends run on this CPU. */
    WrkLoad(BenchRig rig, Workload workload, int cpu) throws IOException, InterruptedException {
        this.rig = rig;
        this.workload = workload;
        this.cpu = cpu;
        script = rig.write("load.lua", new ClassPathResource("load.lua", WrkLoad.class).getContentAsString(UTF_8));
        backend = Backend.start(rig, workload.model, workload.mockOption());
        backend.process().pin(rig, cpu);
    }

    /** Fails unless every call is answered whole, with 200. */
    Run run(Proxy proxy, int seconds) throws IOException, InterruptedException {
        return run(proxy, seconds, CallerKeys.ONE, workload.mostCalls());
    }

    Run run(Proxy proxy, int seconds, CallerKeys callers, int mostCalls) throws IOException, InterruptedException {
        return run(proxy, wrk(proxy, seconds, callers, mostCalls));
    }

    /** Fails unless every call is answered with 429. */
    Run flood(Proxy gateway, int seconds) throws IOException, InterruptedException {
        var command = new ArrayList<>(List.of("env", "EXPECTED_STATUS=429"));
        wrk(gateway, seconds, CallerKeys.ONE, workload.mostCalls())
                .forEach(word -> command.add(word.replace(Gateway.AUTHORIZATION, Flood.AUTHORIZATION)));
        return run(gateway, command);
    }

    private Run run(Proxy proxy, List<String> command) throws IOException, InterruptedException {
        TokenTotals servedBefore = backend.served();
        CpuReading before = CpuReading.of(proxy.process());
        long start = System.nanoTime();
        Child wrk = rig.start("wrk", command);
        Matcher answered = ANSWERED.matcher(wrk.awaitOutput());
        Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
        Duration spent = Duration.ofNanos(CpuReading.of(proxy.process()).nanosSince(before));
        if (!answered.find()) {
            throw wrk.failure("had calls left unanswered");
        }
        TokenTotals served = backend.served().minus(servedBefore);
        proxy.served(served);
        return new Run(workload.units(Long.parseLong(answered.group(1)), served), spent, elapsed);
    }

    private List<String> wrk(Proxy proxy, int seconds, CallerKeys callers, int mostCalls) throws IOException {
        String limit = Integer.toString(seconds + GRACE_SECONDS);
        var command = new ArrayList<>(List.of("taskset", "--cpu-list", Integer.toString(cpu), "wrk", "--threads", "1"));
        command.addAll(List.of("--connections", Integer.toString(workload.connections)));
        command.addAll(List.of("--duration", limit, "--timeout", limit, "--script", script.toString()));
        command.addAll(List.of("--header", "Authorization: " + Gateway.AUTHORIZATION));
        command.addAll(List.of("--header", "Content-Type: application/json"));
        command.addAll(List.of("--header", PlainProxy.MODEL_HEADER + ": " + workload.model));
        command.addAll(List.of(proxy.url() + ChatBody.PATH, "--"));
        command.add(rig.write("body.json", workload.body(seconds)).toString());
        command.addAll(List.of(Integer.toString(mostCalls), Integer.toString(seconds)));
        if (callers.count() > 1) {
            command.add(rig.write("callers.tsv", callers.lines()).toString());
        }
        return command;
    }
}
