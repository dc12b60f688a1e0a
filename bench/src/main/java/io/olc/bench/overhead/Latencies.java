package io.olc.bench.overhead;

import io.olc.bench.report.Samples;
import io.olc.bench.report.Table;
import io.olc.bench.sessions.OpenLoad;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** The latency that each peer adds to 1 KB calls that come at a steady rate, whether or not they are answered. */
final class Latencies {
    private static final int CALLS_PER_SECOND = 1000;
    private static final int WARM_SECONDS = 15;

    private Latencies() {}

    static Table measure(Map<Peer, Proxy> proxies, WrkLoad calls, int rounds, int seconds) {
        var crowd = new OpenLoad("caller", 1, calls.workload.body(seconds));
        List<OpenLoad.Run> direct = new ArrayList<>();
        Map<Peer, List<OpenLoad.Run>> through = new EnumMap<>(Peer.class);
        // The first pass warms the load generator.
        crowd.atRate(calls.backend.url(), 5 * CALLS_PER_SECOND, seconds).join();
        // These calls differ from wrk's, so a JVM compiles some code again, on the one CPU that it has.
        proxies.forEach(
                (peer, proxy) -> crowd.atRate(proxy.url(), 3 * CALLS_PER_SECOND, peer == Peer.NGINX ? 1 : WARM_SECONDS)
                        .join());
        for (int round = 0; round < rounds; round++) {
            direct.add(crowd.atRate(calls.backend.url(), CALLS_PER_SECOND, seconds)
                    .join()
                    .allServed());
            proxies.forEach((peer, proxy) -> through.computeIfAbsent(peer, unused -> new ArrayList<>())
                    .add(crowd.atRate(proxy.url(), CALLS_PER_SECOND, seconds)
                            .join()
                            .allServed()));
        }
        var table = new Table("proxy", "median added, µs", "p99 added, µs");
        through.forEach((peer, runs) -> table.row(
                peer.title,
                added(runs, direct, OpenLoad.Run::medianMillis),
                added(runs, direct, OpenLoad.Run::p99Millis)));
        return table;
    }

    private static String added(
            List<OpenLoad.Run> runs, List<OpenLoad.Run> direct, ToDoubleFunction<OpenLoad.Run> millis) {
        double floor = new Samples(direct.stream().mapToDouble(millis).boxed().toList()).median();
        return new Samples(runs.stream()
                        .map(run -> 1000 * (millis.applyAsDouble(run) - floor))
                        .toList())
                .wholeSummary();
    }
}
