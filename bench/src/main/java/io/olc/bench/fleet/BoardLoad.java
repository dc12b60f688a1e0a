package io.olc.bench.fleet;

import io.olc.bench.report.Table;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Redis;
import io.olc.model.Priority;
import io.olc.model.settings.RedisConfig;
import io.olc.model.settings.Secret;
import io.olc.pool.fleet.Peers;
import io.olc.pool.fleet.PoolReport;
import io.olc.pool.fleet.SharedPrompts;
import io.olc.pool.fleet.SlotLease;
import io.olc.pool.place.PoolDemand;
import io.olc.redis.Board;
import io.olc.redis.RedisLink;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What the pools' reports cost Redis. Stand-ins fill a real board with made-up reports, one of them exchanges its own many
 * times, and the cost of one exchange is multiplied by how many such a fleet makes in a second.
 */
final class BoardLoad {
    private static final Duration LIFETIME = Duration.ofMinutes(5);
    private static final int ENDPOINTS = 4;
    private static final int EXCHANGES = 100;

    private BoardLoad() {}

    static Table measure() throws IOException, InterruptedException {
        BenchRig.require(Redis.PROGRAMS);
        var table = new Table(
                "replicas",
                "tenants in a report",
                "scripts a second",
                "KB a second",
                "Redis's CPU, % of a core",
                "ms to exchange and read");
        try (var rig = new BenchRig(List.of())) {
            Redis redis = Redis.start(rig);
            for (int replicas : List.of(2, 8, 100)) {
                List<Integer> tenants = List.of(0, 20, PoolReport.MOST_ROWS);
                var random = new Random(replicas);
                for (int other = 1; other < replicas; other++) {
                    try (RedisLink link = connect(redis)) {
                        tenants.forEach(count -> board(link, replicas, count)
                                .exchange(report(count, random), LIFETIME)
                                .block());
                    }
                }
                try (RedisLink link = connect(redis)) {
                    for (int count : tenants) {
                        row(table, redis, board(link, replicas, count), replicas, report(count, random));
                    }
                }
            }
        }
        return table;
    }

    private static void row(Table table, Redis redis, Board<PoolReport> board, int replicas, PoolReport report)
            throws IOException, InterruptedException {
        exchange(board, report, replicas);
        long bytes = redis.bytesMoved();
        Duration cpu = redis.cpuTime();
        long start = System.nanoTime();
        exchange(board, report, replicas);
        double millis = (System.nanoTime() - start) / 1e6 / EXCHANGES;
        cpu = redis.cpuTime().minus(cpu);
        bytes = redis.bytesMoved() - bytes;

        var peers = new Peers();
        peers.join(replicas, 0);
        double perSecond = replicas * 1e9 / (double) peers.periodNanos();
        table.row(
                replicas,
                report.tenants().size(),
                Math.round(perSecond),
                Math.round(perSecond * (double) bytes / EXCHANGES / 1e3),
                perSecond * (double) cpu.toNanos() / EXCHANGES / 1e7,
                millis);
    }

    private static void exchange(Board<PoolReport> board, PoolReport report, int replicas) {
        for (int i = 0; i < EXCHANGES; i++) {
            Map<String, PoolReport> others = board.exchange(report, LIFETIME).block();
            if (others == null || others.size() != replicas - 1) {
                throw new BenchFailure("The board did not return every stand-in's report.");
            }
        }
    }

    private static RedisLink connect(Redis redis) {
        var link = new RedisLink(new RedisConfig(
                new Secret(redis.url().toString()), Duration.ofSeconds(5), RedisConfig.OnFailure.LOCAL, 1, null));
        link.start();
        return link;
    }

    private static Board<PoolReport> board(RedisLink link, int replicas, int tenants) {
        return new Board<>(link, "pools-" + replicas + "-" + tenants, PoolReport.class);
    }

    /** Its figures are random, and as long as after days of work, so that it deflates no better than a real one. */
    private static PoolReport report(int tenants, Random random) {
        return new PoolReport(
                random.nextLong(),
                true,
                Stream.of(Priority.values())
                        .map(priority -> new PoolReport.OfPriority(
                                random.nextInt(100), random.nextDouble(1e9), random.nextInt(), totals(random)))
                        .toList(),
                IntStream.range(0, tenants)
                        .mapToObj(tenant -> new PoolReport.OfTenant(
                                Priority.STANDARD,
                                "team-" + Integer.toHexString(random.nextInt()),
                                new PoolReport.Service(random.nextDouble(1e9), random.nextDouble(1e7)),
                                new PoolReport.Service(random.nextDouble(1e8), random.nextDouble(1e6)),
                                random.nextInt(10),
                                totals(random)))
                        .toList(),
                List.of(),
                IntStream.range(0, ENDPOINTS)
                        .boxed()
                        .collect(Collectors.toMap(
                                endpoint -> "http://10.0.0." + endpoint + ":8000",
                                endpoint -> new PoolReport.OfEndpoint(
                                        random.ints(3, 0, 100).boxed().toList(),
                                        random.longs(3, 0, 10_000).boxed().toList(),
                                        random.nextInt(),
                                        random.longs(3, 0, 100).boxed().toList(),
                                        new SlotLease.Claim(random.nextInt(100), 0),
                                        new SharedPrompts.Uses(List.of(), random.nextInt())))),
                new PoolDemand.Traffic(100_000, 1_000, 10));
    }

    private static PoolReport.Totals totals(Random random) {
        return new PoolReport.Totals(
                random.nextInt(1_000), random.nextInt(1_000), random.nextInt(100_000), random.nextInt(1_000));
    }
}
