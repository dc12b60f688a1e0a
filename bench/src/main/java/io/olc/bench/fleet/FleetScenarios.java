package io.olc.bench.fleet;

import io.olc.app.mock.engine.EngineSettings;
import io.olc.bench.report.Finding;
import io.olc.bench.simulation.Agents;
import io.olc.bench.simulation.CallMix;
import io.olc.bench.simulation.Flow;
import io.olc.bench.simulation.Replica;
import io.olc.bench.simulation.RunOutcome;
import io.olc.bench.simulation.Setup;
import io.olc.bench.simulation.SimulatedBoard;
import io.olc.bench.simulation.SimulatedCall;
import io.olc.bench.simulation.Simulation;
import io.olc.bench.simulation.Timeline;
import io.olc.bench.simulation.Workers;
import io.olc.bench.trace.AgentSession;
import io.olc.model.Priority;
import io.olc.model.settings.QueueConfig;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Eight replicas in virtual time, beside one gateway that gets the same calls. */
final class FleetScenarios {
    private static final int REPLICAS = 8;
    private static final int SLOTS = 16;
    private static final QueueConfig FIXED = new QueueConfig(new QueueConfig.Fixed(SLOTS), Map.of());
    private static final long MISHAP_AT = Timeline.nanos(40);
    private static final long MENDED_AT = Timeline.nanos(80);

    private final CallMix chat = CallMix.madeUp(1_000, 200, 0.7);
    private final CallMix code = CallMix.madeUp(2_000, 30, 0.7);
    private final List<AgentSession> sessions;
    private final boolean pinned;
    private final int seeds;
    private final double length;

    /** @param pinned whether each tenant's calls all go to one replica
     * @param length of each run, as a share of the usual
     */
    FleetScenarios(List<AgentSession> sessions, boolean pinned, int seeds, double length) {
        this.length = length;
        this.sessions = sessions;
        this.pinned = pinned;
        this.seeds = seeds;
    }

    Map<String, Supplier<List<Finding>>> all() {
        Map<String, Supplier<List<Finding>>> rows = new LinkedHashMap<>();
        rows.put("weights 4:1", () -> weights(QueueConfig.DEFAULT));
        rows.put("weights 4:1, concurrency 16", () -> weights(FIXED));
        rows.put("chat beside a batch flood", () -> chatBeside(Flow.of(code, 3), EngineSettings.DEFAULT));
        rows.put(
                "chat beside long batch calls on 64 slots",
                () -> chatBeside(
                        Flow.of(CallMix.madeUp(500, 800, 0.5), 3), EngineSettings.DEFAULT.withMaxSequences(64)));
        rows.put("eight tenants' chat at 2×", () -> goodput(chat, EngineSettings.DEFAULT));
        rows.put("eight tenants' code at 2×", () -> goodput(code, EngineSettings.DEFAULT));
        rows.put(
                "eight tenants' chat at 2× on 32 slots",
                () -> goodput(chat, EngineSettings.DEFAULT.withMaxSequences(32)));
        rows.put(
                "eight tenants' short calls at 2× on a fast server",
                () -> goodput(CallMix.madeUp(400, 40, 0.5), EngineSettings.DEFAULT.withSpeed(3)));
        rows.put("500 workers", this::workers);
        rows.put("56 agents", () -> agents(56, 1));
        rows.put("224 agents on four endpoints", () -> agents(224, 4));
        rows.put("concurrency 16", this::fixedSlots);
        rows.put("concurrency 16, a replica is killed", this::killed);
        rows.put("concurrency 16, replicas join and drain", this::rolled);
        rows.put("Redis is slow", () -> redisFails(redis -> redis.answerIn(0.2), redis -> redis.answerIn(0.001), true));
        rows.put("Redis is away", () -> redisFails(redis -> redis.setAway(true), redis -> redis.setAway(false), false));
        rows.put("Redis is emptied", () -> redisFails(SimulatedBoard::empty, SimulatedBoard::empty, true));
        return rows;
    }

    private List<Finding> weights(QueueConfig queue) {
        Setup setup = twoTenants().queue(queue);
        return List.of(shares(setup, fleet(setup)));
    }

    private List<Finding> chatBeside(Flow batch, EngineSettings engine) {
        Flow chats = Flow.of(chat, 0.4).at(Priority.INTERACTIVE);
        Setup setup = new Setup(chats, batch.at(Priority.BATCH)).engine(engine).seconds(seconds(400));
        RunOutcome one = alone(setup);
        RunOutcome fleet = fleet(setup);
        return List.of(
                Finding.atLeast("chat in time", fleet.of(chats).percent(SimulatedCall::inTime), 98, "%"),
                Finding.ratio("throughput ÷ one gateway's", fleet.throughput(), one.throughput(), 0.9));
    }

    private List<Finding> goodput(CallMix mix, EngineSettings engine) {
        Setup setup = new Setup(eightTenants(Flow.of(mix, 2.0 / REPLICAS).streaming(0.5)))
                .engine(engine)
                .seconds((int) (400 / engine.speed()));
        double one = alone(setup).goodput();
        return List.of(Finding.ratio("goodput ÷ one gateway's", fleet(setup).goodput(), one, 0.95));
    }

    private List<Finding> workers() {
        Setup setup = new Setup(Flow.of(chat, 0).timed(new Workers(500, 2_000, 0, 10)))
                .engine(EngineSettings.DEFAULT.withMaxSequences(64));
        return List.of(Finding.none("items lost", fleet(setup).count(call -> call.lost)));
    }

    private List<Finding> agents(int count, int endpoints) {
        Flow agents = new Agents(pinned ? count / 2 : count, sessions).flow();
        Setup setup = (pinned ? new Setup(agents.from("a", 1), agents.from("b", 1)) : new Setup(agents))
                .engine(Agents.ENGINE)
                .withPrefixCaches()
                .endpoints(endpoints)
                .seconds(seconds(2_700));
        double one = 3_600 * alone(setup).rate(call -> 1);
        RunOutcome fleet = fleet(setup);
        return List.of(
                Finding.ratio("turns an hour ÷ one gateway's", 3_600 * fleet.rate(call -> 1), one, 0.95),
                Finding.none("failed tasks", fleet.count(call -> call.lost)));
    }

    private List<Finding> fixedSlots() {
        Setup setup = new Setup(Flow.of(chat, 2)).queue(FIXED).seconds(seconds(400));
        double one = alone(setup).throughput();
        RunOutcome fleet = fleet(setup);
        return List.of(
                mostAtOnce(fleet, SLOTS),
                Finding.atLeast("slots that were used", fleet.mostAtOnce(), SLOTS, ""),
                Finding.ratio("throughput ÷ one gateway's", fleet.throughput(), one, 0.95));
    }

    private List<Finding> killed() {
        RunOutcome outcome = fleet(
                twoTenants().queue(FIXED).fleetMishap((timeline, fleet) -> timeline.after(MISHAP_AT, fleet::kill)));
        int seconds = 1;
        while (seconds < 60
                && sentBetween(outcome, 0, MISHAP_AT + seconds * Timeline.SECOND)
                                .of(call -> call.endedAt > MISHAP_AT)
                                .mostAtOnce()
                        < SLOTS) {
            seconds++;
        }
        return List.of(mostAtOnce(outcome, SLOTS), Finding.atMost("all slots in use again after", seconds, 15, " s"));
    }

    private List<Finding> rolled() {
        RunOutcome outcome = fleet(twoTenants().queue(FIXED).fleetMishap((timeline, fleet) -> {
            for (int i = 1; i <= REPLICAS; i++) {
                timeline.after(Timeline.nanos(15 * i), fleet::join);
                timeline.after(Timeline.nanos(15 * i + 1), fleet::drain);
            }
        }));
        return List.of(mostAtOnce(outcome, SLOTS), unfinished(outcome));
    }

    private List<Finding> redisFails(Consumer<SimulatedBoard> mishap, Consumer<SimulatedBoard> mend, boolean answers) {
        Setup setup = twoTenants().queue(FIXED).fleetMishap((timeline, fleet) -> {
            timeline.after(MISHAP_AT, () -> mishap.accept(fleet.redis));
            timeline.after(MENDED_AT, () -> mend.accept(fleet.redis));
        });
        RunOutcome outcome = fleet(setup);
        // When Redis goes, calls that began under a larger part than a replica's share run to their end.
        RunOutcome judged = answers ? outcome : sentBetween(outcome, MISHAP_AT + 2 * Timeline.SECOND, MENDED_AT);
        return List.of(
                mostAtOnce(judged, SLOTS),
                unfinished(outcome),
                shares(setup, sentBetween(outcome, MENDED_AT + 5 * Timeline.SECOND, Long.MAX_VALUE)));
    }

    private static RunOutcome sentBetween(RunOutcome outcome, long from, long to) {
        return outcome.of(call -> call.sentAt >= from && call.sentAt < to && call.served());
    }

    private static Finding mostAtOnce(RunOutcome outcome, int most) {
        return Finding.atMost("most calls at the endpoint", outcome.mostAtOnce(), most, "");
    }

    private static Finding unfinished(RunOutcome outcome) {
        return Finding.none("calls that hung or were cut", outcome.count(call -> !call.served() && !call.refused()));
    }

    private static Finding shares(Setup setup, RunOutcome outcome) {
        return Finding.atMost(
                "error in shares", outcome.shareErrorPercent(setup.flows.get(0), setup.flows.get(1)), 10, "%");
    }

    private Setup twoTenants() {
        return new Setup(Flow.of(chat, 1.5).from("heavy", 4), Flow.of(chat, 1.5).from("light", 1))
                .seconds(seconds(400));
    }

    private int seconds(double usual) {
        return (int) (usual * length);
    }

    private static Flow[] eightTenants(Flow each) {
        return IntStream.range(0, REPLICAS)
                .mapToObj(i -> each.from("tenant-" + i, 1))
                .toArray(Flow[]::new);
    }

    private RunOutcome alone(Setup setup) {
        return Simulation.run(setup, Replica.ADAPTIVE, seeds);
    }

    private RunOutcome fleet(Setup setup) {
        return Simulation.run(setup.fleet(REPLICAS, pinned), Replica.ADAPTIVE, seeds);
    }
}
