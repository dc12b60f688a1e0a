package io.olc.bench.overhead;

import io.olc.bench.report.Samples;
import io.olc.bench.report.Table;
import io.olc.bench.sessions.OpenLoad;
import java.net.URI;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/** The latency that each peer adds to 1 KB calls that come at a steady rate, whether or not they are answered. */
public final class Latencies {
    public static final int CALLS_PER_SECOND = 1000;

    private final OpenLoad crowd = new OpenLoad("caller", 1, Workload.CALLS.body(0));
    private final URI backend;
    private final int seconds;
    private final List<OpenLoad.Run> direct = new ArrayList<>();
    private final Map<String, List<OpenLoad.Run>> through = new LinkedHashMap<>();

    /** Warms the load generator. */
    public Latencies(URI backend, int seconds) {
        this.backend = backend;
        this.seconds = seconds;
        crowd.atRate(backend, 5 * CALLS_PER_SECOND, seconds).join();
    }

    /** These calls differ from wrk's, so a JVM compiles some code again, on the one CPU that it has. */
    public void warm(Proxy proxy, int length) {
        crowd.atRate(proxy.url(), 3 * CALLS_PER_SECOND, length).join();
    }

    public void runDirect() {
        direct.add(run(backend));
    }

    public void run(String peer, Proxy proxy) {
        OpenLoad.Run run = run(proxy.url());
        through.computeIfAbsent(peer, unused -> new ArrayList<>()).add(run);
    }

    /** The median, if the peer has run. */
    public Optional<Double> p99AddedMicros(String peer) {
        return Optional.ofNullable(through.get(peer))
                .map(runs -> added(runs, OpenLoad.Run::p99Millis).median());
    }

    public Table table() {
        var table = new Table("proxy", "median added, µs", "p99 added, µs");
        through.forEach((peer, runs) -> table.row(
                peer,
                added(runs, OpenLoad.Run::medianMillis).wholeSummary(),
                added(runs, OpenLoad.Run::p99Millis).wholeSummary()));
        return table;
    }

    private OpenLoad.Run run(URI server) {
        return crowd.atRate(server, CALLS_PER_SECOND, seconds).join().allServed();
    }

    private Samples added(List<OpenLoad.Run> runs, ToDoubleFunction<OpenLoad.Run> millis) {
        double floor = new Samples(direct.stream().mapToDouble(millis).boxed().toList()).median();
        return new Samples(runs.stream()
                .map(run -> 1000 * (millis.applyAsDouble(run) - floor))
                .toList());
    }
}
