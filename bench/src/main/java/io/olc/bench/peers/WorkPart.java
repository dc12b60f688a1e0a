package io.olc.bench.peers;

import io.olc.app.demo.AgentComparison;
import io.olc.app.demo.AgentCrowd;
import io.olc.app.demo.AgentTally;
import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import io.olc.app.mock.engine.EngineSettings;
import io.olc.bench.overload.SocketPath;
import io.olc.bench.report.Finding;
import io.olc.bench.report.Table;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.bench.simulation.CallMix;
import io.olc.bench.simulation.Flow;
import io.olc.bench.simulation.RunOutcome;
import io.olc.bench.simulation.Setup;
import io.olc.bench.simulation.SimulatedCall;
import io.olc.model.Priority;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import reactor.netty.http.client.HttpClient;

/** What users gain: chat beside a flood, then coding agents. The peers run at once, each with a simulated server of its own. */
final class WorkPart {
    private static final String DIRECT = "no gateway";
    private static final int MOST_OPEN = 4_000;
    private static final int WARM_SECONDS = 3;
    private static final Flow CHAT =
            Flow.of(CallMix.madeUp(1_000, 100, 0.5), 0.4).at(Priority.INTERACTIVE);
    private static final Flow FLOOD = Flow.of(CallMix.madeUp(2_000, 30, 0.7), 3).at(Priority.BATCH);

    /** A way to one server. Direct calls are those that nginx would be sent. */
    private record Lane(String title, Contender peer, URI url, MockServer mock, Supplier<Duration> cpuTime) {}

    private interface Scenario {
        void play(List<Lane> lanes) throws InterruptedException;
    }

    private final Set<Contender> peers;
    private final List<String> olc;
    private final List<Integer> cpus;
    private final int seconds;
    private final StringBuilder text = new StringBuilder();
    private final Map<String, Double> chatInTime = new LinkedHashMap<>();
    private final Map<String, Double> turns = new LinkedHashMap<>();

    WorkPart(Set<Contender> peers, List<String> olc, List<Integer> cpus, int seconds) {
        this.peers = peers;
        this.olc = olc;
        this.cpus = cpus;
        this.seconds = seconds;
    }

    PartReport run() throws IOException, InterruptedException {
        stage(Deployment.Purpose.FLOOD, EngineSettings.DEFAULT.withPrefixCaching(false), this::flood);
        text.append("""
                Chat is 0.4 of the server's capacity, and the flood is 3 times it. Ours is told only which key is which. smg's priority
                scheduler and LiteLLM's `max_parallel_requests` hold the flood to %d calls. vllm-router has no classes of call.

                """.formatted(Deployment.BATCH_SLOTS));
        stage(Deployment.Purpose.AGENTS, AgentComparison.ENGINE, this::agents);
        text.append(
                "vllm-router runs its program scheduling, and is told the cache's size and the server's costs. The rest have no setting for this.\n");
        List<Finding> findings = new RatioTargets(peer -> Optional.ofNullable(turns.get(peer.title)))
                .atLeast(1, "agents' turns", Contender::isLlmGateway)
                .findings();
        Optional.ofNullable(chatInTime.get(Contender.OLC.title))
                .ifPresent(percent -> findings.add(0, Finding.atLeast("chat in time", percent, 98, "%")));
        return new PartReport(text.toString(), findings);
    }

    String chart() {
        return BarChart.draw(
                "The same simulated server behind each gateway",
                Contender.OLC.title,
                List.of(
                        new BarChart.Panel("Chat in time beside a batch flood", "%.0f%%", chatInTime),
                        new BarChart.Panel("Coding agents' turns ÷ no gateway", "%.1f×", turns)));
    }

    private void stage(Deployment.Purpose purpose, EngineSettings engine, Scenario scenario)
            throws IOException, InterruptedException {
        MockSettings settings =
                MockSettings.defaults().withModels(StampingBackend.MODEL).withEngine(engine);
        var mocks = new ArrayList<MockServer>();
        try (var rig = new BenchRig(List.of(), olc)) {
            var lineup = new Lineup();
            var lanes = new ArrayList<Lane>();
            for (Contender peer : peers.stream().filter(CostParts.BUT_STOCK).toList()) {
                MockServer mock = MockServer.start(settings);
                mocks.add(mock);
                lineup.start(peer, rig, new Deployment(purpose, List.of(mock.url()), cpus));
                lineup.get(peer)
                        .ifPresent(proxy ->
                                lanes.add(new Lane(peer.title, peer, proxy.url(), mock, proxy.process()::cpuTime)));
            }
            MockServer alone = MockServer.start(settings);
            mocks.add(alone);
            lanes.add(new Lane(DIRECT, Contender.NGINX, alone.url(), alone, () -> Duration.ZERO));
            text.append(lineup.takeFailures());
            scenario.play(lanes);
        } finally {
            mocks.forEach(MockServer::close);
        }
    }

    private void flood(List<Lane> lanes) {
        // A process's first calls are slow, this one's too.
        SocketPath.playAll(
                lanes.stream().map(lane -> path(lane, CHAT, WARM_SECONDS)).toList());
        List<SocketPath> chats =
                lanes.stream().map(lane -> path(lane, CHAT, seconds)).toList();
        List<SocketPath> floods =
                lanes.stream().map(lane -> path(lane, FLOOD, seconds)).toList();
        List<SocketPath> all = Stream.concat(chats.stream(), floods.stream()).toList();
        List<Duration> cpuBefore =
                lanes.stream().map(lane -> lane.cpuTime().get()).toList();
        SocketPath.playAll(all);
        try {
            SocketPath.requirePunctual(all);
        } catch (BenchFailure late) {
            text.append("**Do not trust this table.** ")
                    .append(late.getMessage())
                    .append("\n\n");
        }
        double[] throughput = IntStream.range(0, lanes.size())
                .mapToDouble(i -> chats.get(i).outcome().throughput()
                        + floods.get(i).outcome().throughput())
                .toArray();
        var table = new Table(
                "proxy",
                "chat in time, %",
                "chat refused, %",
                "chat broken, %",
                "all tokens served ÷ direct",
                "CPU, s");
        for (int i = 0; i < lanes.size(); i++) {
            RunOutcome chat = chats.get(i).outcome();
            double inTime = chat.percent(SimulatedCall::inTime);
            chatInTime.put(lanes.get(i).title(), inTime);
            table.row(
                    lanes.get(i).title(),
                    inTime,
                    chat.percent(SimulatedCall::refused),
                    chat.percent(call -> call.fate == SimulatedCall.Fate.BROKEN),
                    throughput[i] / throughput[lanes.size() - 1],
                    (double) lanes.get(i)
                                    .cpuTime()
                                    .get()
                                    .minus(cpuBefore.get(i))
                                    .toMillis()
                            / 1e3);
        }
        text.append(table).append('\n');
    }

    private static SocketPath path(Lane lane, Flow flow, int seconds) {
        return new SocketPath(
                        new Setup(flow).seconds(seconds),
                        lane.url(),
                        lane.peer().model(flow.priority()),
                        MOST_OPEN)
                .with(lane.peer().headers(flow.priority()));
    }

    private void agents(List<Lane> lanes) throws InterruptedException {
        List<AgentCrowd> crowds = lanes.stream().map(WorkPart::crowd).toList();
        Thread.sleep(Duration.ofSeconds(seconds).toMillis());
        crowds.forEach(AgentCrowd::close);
        double direct = (double) crowds.get(lanes.size() - 1).tally().turns();
        var table = new Table("proxy", "agents' turns", "÷ direct", "failed", "cache hits, %", "longest wait, s");
        for (int i = 0; i < lanes.size(); i++) {
            Lane lane = lanes.get(i);
            AgentTally tally = crowds.get(i).tally();
            double gain = (double) tally.turns() / direct;
            turns.put(lane.title(), gain);
            table.row(
                    lane.title(),
                    tally.turns(),
                    gain,
                    tally.failures(),
                    Math.round(100 * lane.mock().cacheLookups().hitRate()),
                    tally.longestWait().toSeconds());
        }
        text.append(table).append('\n');
    }

    /** Each conversation has an id, since vllm-router schedules only those that do. */
    private static AgentCrowd crowd(Lane lane) {
        AgentCrowd.Plan plan = AgentComparison.PLAN;
        var sent = new AtomicIntegerArray(plan.agents());
        return new AgentCrowd(
                agent -> {
                    String session = "agent-" + agent + "-task-" + sent.getAndIncrement(agent) / plan.turns();
                    return HttpClient.newConnection()
                            .baseUrl(lane.url().toString())
                            .headers(headers -> headers.set("Authorization", Gateway.AUTHORIZATION)
                                    .set("Content-Type", "application/json")
                                    .set("X-Session-Id", session));
                },
                StampingBackend.MODEL,
                plan);
    }
}
