package io.olc.bench.soak;

import io.olc.bench.report.Finding;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Machine;
import io.olc.bench.rig.Poll;
import io.olc.bench.rig.Redis;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code bin/bench soak}. */
@Command(
        name = "soak",
        sortOptions = false,
        description = {
            "Two replicas with little memory, under mixed calls, reloads and restarts. Exits with 1 on a miss.",
            "Needs Linux, a JDK and redis-server. Takes about 90 s more than its load."
        })
public final class SoakCommand implements Callable<Integer> {
    /** Fewer than a tenant's slots, so that only a slot that was never freed can refuse one. */
    private static final int CLIENTS = SoakFleet.SLOTS / 2;

    private static final int PARTS = 4;
    /** Of the log from each error on, for its stack trace. */
    private static final int LINES_SHOWN = 20;

    @Option(names = "--minutes", paramLabel = "N", description = "Of load, from 2 to 240.")
    private int minutes = 20;

    @Option(names = "--seed", paramLabel = "N", description = "Fixes each client's calls, and the order of the faults.")
    private long seed = 1;

    private final Queue<SoakCall> calls = new ConcurrentLinkedQueue<>();
    private final List<Rest> rests = new ArrayList<>();

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (minutes < 2 || minutes > 240) {
            throw new BenchFailure("Give --minutes from 2 to 240.");
        }
        BenchRig.require(Redis.PROGRAMS);
        try (var rig = new BenchRig(SoakFleet.JVM_OPTIONS);
                var fleet = new SoakFleet(rig)) {
            var seeds = new Random(seed);
            var faults = new Faults(fleet, seeds.nextLong());
            List<Client> clients = IntStream.range(0, CLIENTS)
                    .mapToObj(i -> new Client("c" + i, seeds.nextLong(), fleet.replicas, calls::add))
                    .toList();
            var prober = new Client("probe", seed, fleet.replicas, calls::add);
            for (Gateway replica : fleet.replicas) {
                requireLeakDetector(rig, replica, prober);
            }
            long start = System.nanoTime();
            Duration cpuBefore = cpuTime(fleet);
            for (int part = 1; part <= PARTS; part++) {
                load(fleet, clients, faults);
                rests.add(Rest.take(rig, fleet, prober));
                System.err.printf("Part %d of %d: %,d calls. %s%n", part, PARTS, calls.size(), rests.get(part - 1));
            }
            double cores = (double) cpuTime(fleet).minus(cpuBefore).toNanos() / (System.nanoTime() - start);
            Map<String, List<Finding>> findings = judge(fleet, faults);
            System.out.printf(
                    "%s%n%d minutes, seed %d, %,d calls. The replicas, backends and clients took %.2f of a core.%n%n%s",
                    Machine.describe(rig), minutes, seed, calls.size(), cores, Finding.report(findings));
            return findings.values().stream().flatMap(List::stream).allMatch(Finding::met) ? 0 : 1;
        }
    }

    /** Silence from the detector means something only if it is seen to watch the buffers of a stalled stream. */
    private static void requireLeakDetector(BenchRig rig, Gateway replica, Client prober)
            throws IOException, InterruptedException {
        try (var wire = new Wire(replica.url())) {
            prober.takeSlot(wire, SoakFleet.SHARED_TENANT, SoakFleet.INSTANT);
            if (!Poll.until(
                    Duration.ofSeconds(40), () -> Holdings.of(rig, replica).buffers() > 0)) {
                throw replica.process().failure("has no leak detector at work");
            }
        }
    }

    /** One part of the run: a round of faults about once a minute, and at least one. */
    private void load(SoakFleet fleet, List<Client> clients, Faults faults) throws IOException, InterruptedException {
        var stop = new AtomicBoolean();
        ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
        try {
            List<Future<Client>> running = clients.stream()
                    .map(client -> threads.submit(() -> {
                        try (client) {
                            while (!stop.get()) {
                                client.callOnce();
                            }
                        }
                        return client;
                    }))
                    .toList();
            int rounds = Math.max(1, minutes / PARTS);
            for (int round = 0; round < rounds; round++) {
                faults.round(Duration.ofMinutes(minutes).dividedBy((long) PARTS * rounds));
            }

            stop.set(true);
            for (Future<Client> each : running) {
                each.get();
            }
        } catch (ExecutionException | IOException e) {
            for (Gateway replica : fleet.replicas) {
                System.err.println(replica.process().failure("was under load").getMessage());
            }
            throw new BenchFailure("The load could not go on: " + e);
        } finally {
            threads.shutdownNow();
        }
    }

    private static Duration cpuTime(SoakFleet fleet) {
        return fleet.replicas.stream()
                .map(replica -> replica.process().cpuTime())
                .reduce(ProcessHandle.current().info().totalCpuDuration().orElseThrow(), Duration::plus);
    }

    private Map<String, List<Finding>> judge(SoakFleet fleet, Faults faults) throws IOException, InterruptedException {
        var records = new ArrayList<Logged>();
        var log = new ArrayList<String>();
        long uncounted = 0;
        for (Gateway replica : fleet.replicas) {
            // Scraping takes buffers, and the detector reports a collected one only when it gives out another.
            Poll.until(Duration.ofSeconds(10), () -> replica.charged().equals(replica.logged()));
            uncounted += Math.abs(replica.charged().minus(replica.logged()).total());
            Files.readAllLines(replica.usageLog()).forEach(line -> records.add(Logged.parse(line)));
            log.addAll(replica.process().output().lines().toList());
        }
        var ledger = new CallLog(calls, records);
        var counts = new ArrayList<>(ledger.records());
        counts.add(Finding.none("tokens by which the metrics and the records differ", uncounted));

        var findings = new LinkedHashMap<String, List<Finding>>();
        findings.put(
                "health",
                List.of(
                        CallLog.none("leak reports", matching(log, ".*LEAK:.*")),
                        CallLog.none("errors logged", matching(log, ".*(ERROR|OutOf\\w*MemoryError).*")),
                        ledger.unexplained(faults)));
        findings.put(
                "growth",
                List.of(
                        growth("live heap, KiB", held -> held.heapBytes() >> 10, 2048),
                        growth("direct memory, KiB", held -> held.directBytes() >> 10, 4096),
                        growth("buffers not released", Holdings::buffers, 8),
                        growth("metric series", Holdings::series, 20),
                        growth("file descriptors", Holdings::descriptors, 8)));
        findings.put("at rest", atRest());
        findings.put("counts", counts);
        findings.put("happened", ledger.happenings(faults));
        return findings;
    }

    private static List<String> matching(List<String> log, String pattern) {
        return IntStream.range(0, log.size())
                .filter(line -> log.get(line).matches(pattern))
                .mapToObj(line -> String.join("\n", log.subList(line, Math.min(log.size(), line + LINES_SHOWN))))
                .toList();
    }

    /** From the first rest to the last, in the replica that grew more. */
    private Finding growth(String measure, ToLongFunction<Holdings> figure, long allowed) {
        long early = 0;
        long late = Long.MIN_VALUE;
        for (int replica = 0; replica < rests.get(0).holdings().size(); replica++) {
            long first = figure.applyAsLong(rests.get(0).holdings().get(replica));
            long last = figure.applyAsLong(rests.get(PARTS - 1).holdings().get(replica));
            if (last - first > late - early) {
                early = first;
                late = last;
            }
        }
        return new Finding(
                "%s: %,d to %,d".formatted(measure, early, late),
                "%+,d".formatted(late - early),
                "≤ %+,d".formatted(allowed),
                late - early <= allowed);
    }

    private List<Finding> atRest() {
        List<Integer> slots =
                rests.stream().flatMap(rest -> rest.slots().stream()).distinct().toList();
        return List.of(
                Finding.none(
                        "calls in flight", rests.stream().mapToLong(Rest::calls).sum()),
                Finding.none(
                        "body bytes held",
                        rests.stream().mapToLong(Rest::bodyBytes).sum()),
                new Finding(
                        "calls that fit a concurrency limit, shared or a replica's own",
                        slots.stream().map(String::valueOf).collect(Collectors.joining(", ")),
                        "" + SoakFleet.SLOTS,
                        slots.equals(List.of(SoakFleet.SLOTS))));
    }
}
