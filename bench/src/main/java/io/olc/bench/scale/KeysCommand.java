package io.olc.bench.scale;

import io.olc.app.admin.AdminJson;
import io.olc.app.admin.KeyBodies;
import io.olc.bench.report.Finding;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Http;
import io.olc.bench.rig.Machine;
import io.olc.bench.rig.Runs;
import io.olc.model.Digests;
import io.olc.tenant.CreatedKey;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

/** {@code bin/bench keys}. */
@Command(
        name = "keys",
        sortOptions = false,
        description = {
            "CPU time a request with 100,000 created keys that call in turn, beside one.",
            "Needs Linux, two idle CPUs and wrk. Takes under two minutes."
        })
public final class KeysCommand implements Callable<Integer> {
    private static final int KEYS = 100_000;

    @Mixin
    private Runs runs = new Runs(25, 7, 3);

    @Override
    public Integer call() throws IOException, InterruptedException {
        runs.check();
        BenchRig.require(List.of("wrk"));
        List<Integer> cpus = Machine.twoCpus();
        List<String> jvmOptions = List.of("-XX:ActiveProcessorCount=1", "-Xms1g", "-Xmx1g");
        try (var rig = new BenchRig(jvmOptions)) {
            Backend backend = Backend.start(rig, "llama", "--instant");
            backend.process().pin(rig, cpus.get(0));
            Subject one = withKeys(1, rig, backend, cpus.get(0));
            Subject many = withKeys(KEYS, rig, backend, cpus.get(0));
            System.err.println("Warming both gateways");
            for (Subject subject : List.of(one, many)) {
                subject.run(runs.warmupSeconds);
                subject.gateway.process().pin(rig, cpus.get(cpus.size() - 1));
            }
            Finding speed = Alternation.compare(runs, one, "one key", many, "%,d keys".formatted(KEYS), 1 / 1.05);
            one.checkCharges();
            many.checkCharges();
            System.out.println(Finding.report(Map.of("1 KB calls", List.of(speed))));
            System.out.printf(
                    "Median (least–most) of %d runs of %d s, each gateway on one CPU. %s, %s.%n",
                    runs.rounds, runs.seconds, Machine.describe(rig), String.join(" ", jvmOptions));
        }
        return ExitCode.OK;
    }

    /** They are one tenant's, so that the gateways differ in nothing else. */
    private static Subject withKeys(int count, BenchRig rig, Backend backend, int loadCpu)
            throws IOException, InterruptedException {
        String yaml = "pools: {main: {endpoints: ['%s'], models: [%s]}}\ntenants: {'team-*': {}}\n"
                        .formatted(backend.url(), backend.model())
                + Gateway.RULES;
        var subject = new Subject(rig, new Company(1, count, 1, KEYS), yaml, backend, loadCpu);
        Instant now = Instant.now();
        for (int from = 0; from < count; from += KeyBodies.MAX_IMPORTED) {
            List<CreatedKey> keys = IntStream.range(from, Math.min(count, from + KeyBodies.MAX_IMPORTED))
                    .mapToObj(key -> new CreatedKey(
                            Digests.sha256Hex(Company.KEY_START + key), "team-a", now, null, null, null, null))
                    .toList();
            Http.send(HttpRequest.newBuilder(subject.gateway.admin().resolve("/api/keys/import"))
                    .header("Content-Type", "application/json")
                    .POST(HttpRequest.BodyPublishers.ofByteArray(
                            AdminJson.MAPPER.writeValueAsBytes(new KeyBodies.Backup(now, keys)))));
        }
        return subject;
    }
}
