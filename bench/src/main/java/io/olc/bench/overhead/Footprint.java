package io.olc.bench.overhead;

import io.olc.bench.report.Table;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Poll;
import io.olc.bench.rig.Redis;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** How per-user counters spread over a Cluster's shards, and how much memory each takes. */
final class Footprint {
    private static final int SHARDS = 3;
    private static final CallerKeys USERS = new CallerKeys(1000, 10);
    private static final int MOST_SECONDS = 60;
    private static final int STREAM_SECONDS = 5;

    /** The rate is slow, so that no bucket drains and expires before it is counted. */
    private static final String RULES = """
            tags: {user: {header: X-User-Id}}
            rules:
              - name: users
                per: [tenant, user]
                limits: [{requests: 10, every: 1d}, {concurrency: 8}, {tokens: 1M, reset: month}]
            """;

    private final List<Redis> shards;
    private final Proxy proxy;
    private final WrkLoad calls;
    private final WrkLoad streams;
    private final Table table = new Table("counter", "keys", "on each shard", "fullest ÷ mean", "bytes a counter");

    Footprint(BenchRig rig, WrkLoad calls, WrkLoad streams) throws IOException, InterruptedException {
        this.calls = calls;
        this.streams = streams;
        shards = Redis.cluster(rig, SHARDS);
        String redis = "redis: {url: '" + shards.get(0).url() + "', timeout: 10s}\n";
        Gateway gateway = Gateway.start(rig, List.of(calls.backend, streams.backend), USERS.tenants(), redis + RULES);
        gateway.awaitRedis();
        proxy = new MeteredProxy(gateway);
    }

    Table measure() throws IOException, InterruptedException, ExecutionException {
        calls.run(proxy, MOST_SECONDS, USERS, USERS.count());
        addRow("rate", USERS.count());
        addRow("quota", USERS.count());
        // A concurrency counter exists only while a call holds it.
        int open = streams.workload.connections;
        var streaming = new FutureTask<>(() -> streams.run(proxy, STREAM_SECONDS, USERS, open));
        new Thread(streaming).start();
        addRow("concurrency", open);
        streaming.get();
        return table;
    }

    private void addRow(String kind, long counters) throws IOException, InterruptedException {
        long[] keys = new long[SHARDS];
        long[] bytes = new long[SHARDS];
        boolean complete = Poll.until(Duration.ofSeconds(20), () -> {
            for (int i = 0; i < SHARDS; i++) {
                Redis.Usage usage = shards.get(i).usage("olc:*}:" + kind + ":*");
                keys[i] = usage.keys();
                bytes[i] = usage.bytes();
            }
            return Arrays.stream(keys).sum() == counters;
        });
        String spread = Arrays.toString(keys);
        if (!complete) {
            throw proxy.process()
                    .failure("left " + spread + " " + kind + " keys on the shards, not " + counters + " in all");
        }
        double fullest = (double) Arrays.stream(keys).max().orElseThrow() * SHARDS / counters;
        table.row(kind, counters, spread, fullest, Arrays.stream(bytes).sum() / counters);
    }
}
