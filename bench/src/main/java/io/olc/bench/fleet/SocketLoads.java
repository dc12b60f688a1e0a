package io.olc.bench.fleet;

import io.olc.app.demo.AgentComparison;
import io.olc.app.demo.AgentCrowd;
import io.olc.app.mock.engine.EngineSettings;
import io.olc.bench.fleet.SocketFleet.Lane;
import io.olc.bench.fleet.SocketFleet.Routing;
import io.olc.bench.overload.SocketPath;
import io.olc.bench.report.Finding;
import io.olc.bench.simulation.CallMix;
import io.olc.bench.simulation.Flow;
import io.olc.bench.simulation.RunOutcome;
import io.olc.bench.simulation.Setup;
import io.olc.bench.simulation.SimulatedCall;
import io.olc.bench.simulation.Timeline;
import io.olc.model.Priority;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import reactor.netty.http.client.HttpClient;

/** The rows over sockets in which nothing fails. Those of one step run side by side. */
final class SocketLoads {
    private static final int SECONDS = 50;
    /** By when a queue has formed, and so shares apply. */
    private static final int SETTLED_SECONDS = 15;

    private static final int SLOTS = 16;
    private static final String FIXED = ", concurrency: " + SLOTS;
    /** Small, since one machine streams every row's tokens. */
    private static final EngineSettings ENGINE = EngineSettings.DEFAULT.withMaxSequences(32);

    private final CallMix chat = CallMix.madeUp(1_000, 100, 0.5);
    private final SocketFleet fleet;
    private final Predicate<String> chosen;
    private final Map<String, List<Finding>> findings = new LinkedHashMap<>();
    private final List<Lane> lanes = new ArrayList<>();
    private final Map<String, Supplier<List<Finding>>> judges = new LinkedHashMap<>();

    SocketLoads(SocketFleet fleet, Predicate<String> chosen) {
        this.fleet = fleet;
        this.chosen = chosen;
    }

    Map<String, List<Finding>> run() throws IOException, InterruptedException {
        warmUp();
        if (chosen.test("a pool with room")) {
            withRoom();
        }
        overload();
        if (Routing.OF_FLEET.stream().anyMatch(routing -> chosen.test(routing.row("24 agents")))) {
            agents();
        }
        return findings;
    }

    /** The error in the shares of a lane's two tenants, over the calls that started between these seconds. */
    static Finding shares(Lane lane, double from, double to) {
        RunOutcome started = lane.path()
                .outcome()
                .of(call -> call.firstTokenAt >= Timeline.nanos(from) && call.firstTokenAt < Timeline.nanos(to));
        return Finding.atMost(
                "error in shares",
                started.shareErrorPercent(
                        lane.setup().flows.get(0), lane.setup().flows.get(1)),
                10,
                "%");
    }

    private void warmUp() throws IOException, InterruptedException {
        Setup setup = new Setup(Flow.of(chat, 0.5).from("a", 1))
                .engine(ENGINE.withSpeed(10))
                .seconds(4);
        Stream.of(Routing.ALONE, Routing.SPREAD).forEach(routing -> lanes.add(fleet.lane(setup, routing, "", false)));
        play();
    }

    /** The same pool at two rates of calls. */
    private void withRoom() throws IOException, InterruptedException {
        CallMix brief = CallMix.madeUp(50, 2, 0);
        EngineSettings engine = EngineSettings.DEFAULT.withSpeed(10);
        int seconds = 6;
        double[] scripts = new double[2];
        double[] bytes = new double[2];
        int[] rates = {10, 100};
        for (int i = 0; i < rates.length; i++) {
            Setup setup = new Setup(
                            Flow.of(brief, rates[i] / brief.capacity(engine)).from("a", 1))
                    .engine(engine)
                    .seconds(seconds);
            Lane lane = fleet.lane(setup, Routing.SPREAD, "", true);
            fleet.openPools();
            scripts[i] = (double) -fleet.redis().scriptsRun();
            bytes[i] = (double) -fleet.redis().bytesMoved();
            long start = System.nanoTime();
            SocketFleet.play(List.of(lane), start).block();
            double took = (System.nanoTime() - start) / 1e9;
            bytes[i] = (bytes[i] + (double) fleet.redis().bytesMoved()) / took;
            scripts[i] = (scripts[i] + (double) fleet.redis().scriptsRun()) / took;
            fleet.closePools();
        }
        findings.put("a pool with room", List.of(growth("scripts", scripts), growth("bytes", bytes)));
    }

    private static Finding growth(String what, double[] perSecond) {
        String measure = "Redis's %s a second, at 100 calls a second ÷ at 10: %d ÷ %d"
                .formatted(what, Math.round(perSecond[1]), Math.round(perSecond[0]));
        return Finding.atMost(measure, perSecond[1] / perSecond[0], 1.25, "×");
    }

    private void overload() throws IOException, InterruptedException {
        Setup weighted =
                setup(Flow.of(chat, 1.5).from("heavy", 4), Flow.of(chat, 1.5).from("light", 1));
        row("weights 4:1", weighted, "", (lane, one) -> List.of(shares(lane, SETTLED_SECONDS, SECONDS - 5)));

        Flow chats = Flow.of(chat, 0.4).at(Priority.INTERACTIVE);
        Flow flood = Flow.of(CallMix.madeUp(2_000, 30, 0.7), 3).at(Priority.BATCH);
        row(
                "chat beside a batch flood",
                setup(chats, flood),
                "",
                (lane, one) -> List.of(
                        Finding.atLeast(
                                "chat in time; " + Math.round(one.of(chats).percent(SimulatedCall::inTime))
                                        + "% through one gateway",
                                lane.path().outcome().of(chats).percent(SimulatedCall::inTime),
                                98,
                                "%"),
                        Finding.ratio(
                                "throughput ÷ one gateway's",
                                lane.path().outcome().throughput(),
                                one.throughput(),
                                0.95)));
        // With more than six pools at once, two cores fall behind and every gateway looks late.
        play();

        Setup twice = setup(Flow.of(chat, 1).from("a", 1), Flow.of(chat, 1).from("b", 1));
        row(
                "two tenants' chat at 2×",
                twice,
                "",
                (lane, one) -> List.of(Finding.ratio(
                        "goodput ÷ one gateway's", lane.path().outcome().goodput(), one.goodput(), 0.95)));

        row(
                "concurrency 16",
                setup(Flow.of(chat, 1.2).from("a", 1)),
                FIXED,
                (lane, one) -> List.of(
                        Finding.atMost(
                                "most calls at the endpoint", lane.pool().mock().maxConcurrent(), SLOTS, ""),
                        Finding.atLeast(
                                "slots that were used", lane.pool().mock().maxConcurrent(), SLOTS, ""),
                        Finding.ratio(
                                "throughput ÷ one gateway's",
                                lane.path().outcome().throughput(),
                                one.throughput(),
                                0.95)));
        play();
    }

    private static Setup setup(Flow... flows) {
        return new Setup(flows).engine(ENGINE).seconds(SECONDS);
    }

    /** @param judge is given the fleet's lane, and what one gateway made of the same calls */
    private void row(String scenario, Setup setup, String settings, BiFunction<Lane, RunOutcome, List<Finding>> judge) {
        List<Routing> routings = Routing.OF_FLEET.stream()
                .filter(routing -> chosen.test(routing.row(scenario)))
                .toList();
        if (routings.isEmpty()) {
            return;
        }
        // The mock would count a call that is cut at the end beside the one that takes its slot.
        boolean awaited = settings.equals(FIXED);
        Lane one = fleet.lane(setup, Routing.ALONE, settings, awaited);
        lanes.add(one);
        for (Routing routing : routings) {
            Lane lane = fleet.lane(setup, routing, settings, awaited);
            lanes.add(lane);
            judges.put(routing.row(scenario), () -> judge.apply(lane, one.path().outcome()));
        }
    }

    private void play() throws IOException, InterruptedException {
        if (lanes.isEmpty()) {
            return;
        }
        System.err.println("Sending calls to " + lanes.size() + " pools");
        fleet.openPools();
        SocketFleet.play(lanes, System.nanoTime()).block();
        judges.forEach((row, judge) -> findings.put(row, judge.get()));
        judges.clear();
        lanes.clear();
        fleet.closePools();
    }

    private void agents() throws IOException, InterruptedException {
        System.err.println("Running the agents");
        List<SocketFleet.Pool> pools = Stream.of(Routing.values())
                .map(routing -> fleet.pool(AgentComparison.ENGINE, routing, ""))
                .toList();
        fleet.openPools();
        Map<Routing, AgentCrowd> crowds = new EnumMap<>(Routing.class);
        pools.forEach(pool -> crowds.put(
                pool.routing(),
                new AgentCrowd(agent -> client(pool.routing(), agent % 2 == 0), pool.model(), AgentComparison.PLAN)));
        SocketFleet.pause(Duration.ofSeconds(SECONDS));
        crowds.values().forEach(AgentCrowd::close);
        double one = (double)
                Objects.requireNonNull(crowds.remove(Routing.ALONE)).tally().turns();
        crowds.forEach((routing, crowd) -> findings.put(
                routing.row("24 agents"),
                List.of(
                        Finding.ratio(
                                "turns ÷ one gateway's", (double) crowd.tally().turns(), one, 0.95),
                        Finding.none("failed turns", crowd.tally().failures()))));
        fleet.closePools();
    }

    private HttpClient client(Routing routing, boolean firstTenant) {
        return HttpClient.newConnection()
                .baseUrl(fleet.url(routing, firstTenant).toString())
                .headers(headers -> headers.set("Authorization", "Bearer " + SocketPath.key(firstTenant ? "a" : "b")));
    }
}
