package io.olc.bench.overload;

import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import io.olc.app.mock.engine.EngineSettings;
import io.olc.bench.overload.Scenarios.Scenario;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.bench.simulation.CallMix;
import io.olc.bench.simulation.FixedCap;
import io.olc.bench.simulation.Flow;
import io.olc.bench.simulation.RunOutcome;
import io.olc.bench.simulation.Setup;
import io.olc.bench.simulation.SimulatedCall;
import io.olc.model.Priority;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs scenarios in real time, all at once, through the packaged gateway, through HAProxy and direct. Each has a mock of
 * its own. The mocks share this process, since a JVM for each would keep two cores busy compiling.
 */
final class SocketRun implements AutoCloseable {
    private static final String WARM_UP = "warm-up";
    /** Far more than a backend serves in time, and few enough for the limit on open files. */
    private static final int MOST_OPEN_DIRECT = 600;
    /** More than a proxy's queue holds at these loads. */
    private static final int MOST_OPEN_PROXIED = 4_000;

    private record Row(Scenario scenario, FixedCap cap, String model, URI pool) {
        boolean hasTenants() {
            return scenario.hasChat();
        }
    }

    /** What one scenario's three lanes measured. */
    record Measured(RunOutcome adaptive, Contest.Best haproxy, RunOutcome direct) implements Contest {
        @Override
        public Best bestCap(ToDoubleFunction<RunOutcome> score) {
            return haproxy;
        }

        long errors() {
            return Stream.of(adaptive, haproxy.outcome(), direct)
                    .mapToLong(outcome -> outcome.count(call -> call.fate == SimulatedCall.Fate.BROKEN))
                    .sum();
        }

        List<String> diagnostics() {
            return List.of(
                    "adaptive: " + adaptive.diagnostics(),
                    haproxy.name() + ": " + haproxy.outcome().diagnostics(),
                    "direct: " + direct.diagnostics());
        }
    }

    private final BenchRig rig;
    private final List<MockServer> mocks = new ArrayList<>();

    SocketRun(BenchRig rig) {
        this.rig = rig;
    }

    /** @param caps each scenario's best, for HAProxy */
    Map<Scenario, Measured> run(Map<Scenario, FixedCap> caps, CallMix warmUp) throws IOException, InterruptedException {
        var rows = new ArrayList<Row>();
        for (var entry : caps.entrySet()) {
            String model = "model-" + rows.size();
            rows.add(new Row(
                    entry.getKey(),
                    entry.getValue(),
                    model,
                    mock(model, entry.getKey().setup().engine)));
        }
        URI open = gateway(rows.stream().filter(row -> !row.hasTenants()).toList(), warmUp);
        URI keyed = gateway(rows.stream().filter(Row::hasTenants).toList(), warmUp);
        var lanes = new LinkedHashMap<Row, List<SocketPath>>();
        for (Row row : rows) {
            Setup setup = row.scenario().setup();
            lanes.put(
                    row,
                    List.of(
                            new SocketPath(setup, row.hasTenants() ? keyed : open, row.model(), MOST_OPEN_PROXIED),
                            new SocketPath(
                                    setup,
                                    haproxy(row.cap(), mock(row.model(), setup.engine)),
                                    row.model(),
                                    MOST_OPEN_PROXIED),
                            new SocketPath(setup, mock(row.model(), setup.engine), row.model(), MOST_OPEN_DIRECT)));
        }
        List<SocketPath> all = lanes.values().stream().flatMap(List::stream).toList();
        System.err.println("Sending calls to " + all.size() + " backends");
        SocketPath.playAll(all);
        SocketPath.requirePunctual(all);
        var measured = new LinkedHashMap<Scenario, Measured>();
        lanes.forEach((row, three) -> measured.put(
                row.scenario(),
                new Measured(
                        three.get(0).outcome(),
                        new Contest.Best("HAProxy, " + row.cap(), three.get(1).outcome()),
                        three.get(2).outcome())));
        return measured;
    }

    @Override
    public void close() {
        mocks.forEach(MockServer::close);
    }

    private URI mock(String model, EngineSettings engine) {
        MockServer mock =
                MockServer.start(MockSettings.defaults().withModels(model).withEngine(engine.withPrefixCaching(false)));
        mocks.add(mock);
        return mock.url();
    }

    /** Warmed on a pool of its own, so that the JVM is compiled but the measured pools have learnt nothing. */
    private URI gateway(List<Row> rows, CallMix warmUp) throws IOException, InterruptedException {
        String pool = "%1$s: {endpoints: ['%2$s'], models: [%1$s]}";
        EngineSettings fast = EngineSettings.DEFAULT.withSpeed(15);
        String pools = Stream.concat(
                        Stream.of(pool.formatted(WARM_UP, mock(WARM_UP, fast))),
                        rows.stream().map(row -> pool.formatted(row.model(), row.pool())))
                .collect(Collectors.joining(", ", "pools: {", "}\n"));
        String tenants = Stream.of(Priority.INTERACTIVE, Priority.BATCH)
                .map(priority -> "%1$s: {keys: [%2$s], priority: %1$s}"
                        .formatted(priority.word(), SocketPath.key(priority.word())))
                .collect(Collectors.joining(", ", "tenants: {", "}\n"));
        URI url = Gateway.serve(rig, rows.stream().anyMatch(Row::hasTenants) ? pools + tenants : pools)
                .url();
        Setup traffic = new Setup(Flow.of(warmUp, 0.5).at(Priority.INTERACTIVE))
                .engine(fast)
                .seconds(8);
        SocketPath.playAll(List.of(new SocketPath(traffic, url, WARM_UP, MOST_OPEN_DIRECT)));
        return url;
    }

    private URI haproxy(FixedCap cap, URI backend) throws IOException, InterruptedException {
        URI url = rig.freeAddress();
        Path config = rig.write("haproxy-" + url.getPort() + ".cfg", """
                global
                  maxconn %d
                  nbthread 1
                listen pool
                  mode http
                  bind %s
                  monitor-uri /ready
                  timeout connect 5s
                  timeout client 5m
                  timeout server 5m
                  timeout queue %dms
                  server mock %s maxconn %d
                """.formatted(
                        MOST_OPEN_PROXIED,
                        url.getAuthority(),
                        Math.max(1, cap.waitMillis()),
                        backend.getAuthority(),
                        cap.calls()));
        rig.start("haproxy", List.of("haproxy", "-db", "-f", config.toString())).awaitReady(url.resolve("/ready"));
        return url;
    }
}
