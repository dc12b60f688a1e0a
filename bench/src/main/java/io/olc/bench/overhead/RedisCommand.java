package io.olc.bench.overhead;

import io.olc.bench.report.Samples;
import io.olc.bench.report.Table;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Machine;
import io.olc.bench.rig.Redis;
import io.olc.bench.rig.Runs;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code bin/bench redis}. */
@Command(
        name = "redis",
        sortOptions = false,
        description = {
            "What limits in Redis cost the gateway and Redis, beside stock Spring Cloud Gateway's RequestRateLimiter.",
            "Needs Linux, two idle CPUs, wrk and Redis 7 or newer. Takes about two and a half minutes."
        })
public final class RedisCommand implements Callable<Integer> {
    private static final CallerKeys MANY = new CallerKeys(1000, 1);
    private static final List<CallerKeys> CROWDS = List.of(CallerKeys.ONE, MANY);

    @Mixin
    private Runs runs = new Runs(32, 3, 2);

    @Option(
            names = "--baseline",
            paramLabel = "JAR",
            description = "Another build of the gateway, to run as one more peer.")
    private @Nullable Path baseline;

    /** One peer's measured runs for one set of callers. */
    private record Series(
            Proxy proxy, Redis redis, CallerKeys callers, List<Double> perProxySecond, List<Double> perRedisSecond) {
        Series(Proxy proxy, Redis redis, CallerKeys callers) {
            this(proxy, redis, callers, new ArrayList<>(), new ArrayList<>());
        }

        /** Returns the number of calls. */
        long measure(WrkLoad load, int length) throws IOException, InterruptedException {
            Duration before = redis.cpuTime();
            CpuRun run = load.run(proxy, length, callers, Integer.MAX_VALUE);
            Duration spent = redis.cpuTime().minus(before);
            perProxySecond.add(1e6 / run.cpuMicrosPerUnit());
            perRedisSecond.add(run.units() * 1e9 / spent.toNanos());
            return run.units();
        }

        void addTo(Table table, String title, Series stock) {
            var own = new Samples(perProxySecond);
            table.row(
                    title,
                    (long) callers.tenants(),
                    own.wholeSummary(),
                    own.median() / new Samples(stock.perProxySecond).median(),
                    new Samples(perRedisSecond).wholeSummary());
        }
    }

    @Override
    public Integer call() throws IOException, InterruptedException, ExecutionException {
        List<Integer> cpus = OverheadCommand.prerequisites(runs, Redis.PROGRAMS);
        try (var rig = new BenchRig(OverheadCommand.JVM_OPTIONS);
                var other = baseline == null ? null : BenchRig.ofJar(OverheadCommand.JVM_OPTIONS, baseline)) {
            var calls = new WrkLoad(rig, Workload.CALLS, cpus.get(0));
            compare(rig, other, calls, cpus);
            System.err.println("Filling a Cluster");
            System.out.println(new Footprint(rig, calls, new WrkLoad(rig, Workload.STREAMS, cpus.get(0))).measure());
            System.out.println("Counters for each user of 1,000 tenants. Bytes are Redis's MEMORY USAGE of the key.");
        }
        return ExitCode.OK;
    }

    private void compare(BenchRig rig, @Nullable BenchRig other, WrkLoad load, List<Integer> cpus)
            throws IOException, InterruptedException {
        Redis stockRedis = Redis.start(rig);
        Redis ownRedis = Redis.start(rig);
        stockRedis.process().pin(rig, cpus.get(0));
        ownRedis.process().pin(rig, cpus.get(0));
        System.err.println("Starting and warming both proxies");
        Proxy stock = PlainProxy.limitedStock(rig, load.backend, stockRedis);
        var gateway = new SharingProxy(rig, load.backend, ownRedis, MANY.tenants());
        Redis otherRedis = other == null ? ownRedis : Redis.start(rig);
        otherRedis.process().pin(rig, cpus.get(0));
        SharingProxy before = other == null ? null : new SharingProxy(other, load.backend, otherRedis, MANY.tenants());
        for (Proxy proxy : before == null ? List.of(stock, gateway) : List.of(stock, gateway, before)) {
            for (CallerKeys callers : CROWDS) {
                load.run(proxy, Math.max(1, runs.warmupSeconds / CROWDS.size()), callers, Integer.MAX_VALUE);
            }
            proxy.process().pin(rig, cpus.get(cpus.size() - 1));
        }
        gateway.beginMeasuring();
        var table = new Table(
                "proxy", "tenants", "requests per proxy CPU-second", "÷ stock", "requests per Redis CPU-second");
        for (CallerKeys callers : CROWDS) {
            System.err.println("Measuring with tenants: " + callers.tenants());
            var ofStock = new Series(stock, stockRedis, callers);
            var ofGateway = new Series(gateway, ownRedis, callers);
            Series ofBefore = before == null ? null : new Series(before, otherRedis, callers);
            for (int round = 0; round < runs.rounds; round++) {
                long scriptsBefore = stockRedis.scriptsRun();
                if (ofStock.measure(load, runs.seconds) > stockRedis.scriptsRun() - scriptsBefore) {
                    throw stock.process().failure("let calls through that Redis had not decided");
                }
                ofGateway.measure(load, runs.seconds);
                gateway.checkNeverDegraded();
                if (ofBefore != null) {
                    ofBefore.measure(load, runs.seconds);
                }
            }
            ofStock.addTo(table, "stock Spring Cloud Gateway with one RequestRateLimiter bucket", ofStock);
            ofGateway.addTo(table, "OLC Gateway with three limits and token settlement", ofStock);
            if (ofBefore != null) {
                ofBefore.addTo(table, "the baseline jar", ofStock);
            }
        }
        gateway.checkQuotas(load.backend);
        System.out.println(table);
        System.out.printf(
                "Median (least–most) of %d runs of %d s on %d connections, each proxy on one CPU, Redis with the load on another. %s, Redis %s, %s.%n%n",
                runs.rounds,
                runs.seconds,
                load.workload.connections,
                Machine.describe(rig),
                ownRedis.version(),
                String.join(" ", OverheadCommand.JVM_OPTIONS));
    }
}
