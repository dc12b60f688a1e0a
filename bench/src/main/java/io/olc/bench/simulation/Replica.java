package io.olc.bench.simulation;

import static java.util.Objects.requireNonNull;

import io.olc.adaptive.BackendCache;
import io.olc.adaptive.BackendLoad;
import io.olc.app.mock.engine.Engine;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import io.olc.model.settings.Mode;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.cache.Affinity;
import io.olc.pool.fleet.Peers;
import io.olc.pool.schedule.Job;
import io.olc.pool.schedule.PoolScheduler;
import io.olc.pool.schedule.Ticket;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** One gateway process: the shipped scheduler, told only what a gateway can know. */
public final class Replica {
    /** The gateway, with the setup's settings. */
    public static final Front ADAPTIVE =
            simulation -> with(simulation.setup.queue).start(simulation);

    private static final int BYTES_PER_TOKEN = 4;
    private static final double ESTIMATE_ERROR = 0.15;
    private static final long SCRAPE_LAG = Timeline.nanos(0.5);
    private static final long HEALTH_CHECK_EVERY = Timeline.SECOND;
    private static final long FAILED_CONNECTION = Timeline.nanos(0.001);

    private final Timeline timeline;
    private final SplittableRandom random;
    private final PoolScheduler<Server> scheduler;
    private final int replicas;
    /** How to break off each call that has not ended. */
    private final Map<SimulatedCall, Runnable> open = new LinkedHashMap<>();

    private boolean exchanging;
    private boolean dead;

    public static Front with(QueueConfig config) {
        return SimulatedFleet.with(config);
    }

    Replica(Simulation simulation, QueueConfig config) {
        replicas = simulation.setup.replicas;
        timeline = simulation.timeline;
        random = simulation.random.split();
        scheduler = new PoolScheduler<>(timeline.clock);
        scheduler.configure(config, Mode.ENFORCE);
        scheduler.setEndpoints(simulation.servers);
        repeat(PoolScheduler.TICK.toNanos(), scheduler::tick);
        for (Server server : simulation.servers) {
            repeat(HEALTH_CHECK_EVERY, () -> scheduler.setHealthy(server, server.up()));
            repeat(PoolScheduler.SCRAPE_EVERY.toNanos(), () -> scrape(server, simulation.setup.scrapes));
        }
    }

    /** The prompt's beginnings, as the gateway would hash them from its bytes. */
    public static Affinity affinity(SimulatedCall call) {
        int bytes = call.inputTokens * BYTES_PER_TOKEN;
        var prefixes = new ArrayList<Affinity.Prefix>();
        for (int length = Affinity.nextPrefixBytes(0); length <= bytes; length = Affinity.nextPrefixBytes(length)) {
            int block = (length - 1) / (Engine.BLOCK_TOKENS * BYTES_PER_TOKEN);
            // A prompt without blocks is like no other.
            long text = block < call.blocks.size() ? call.blocks.get(block) : call.text;
            prefixes.add(new Affinity.Prefix(
                    new SplittableRandom(text * 1_000_003 + length).nextLong(), (double) length / bytes));
        }
        return new Affinity(0, prefixes);
    }

    void shareThrough(SimulatedBoard board, String id) {
        scheduler.joinFleet(replicas);
        repeat(PoolScheduler.TICK.toNanos(), () -> {
            if (!exchanging && scheduler.reportDue()) {
                exchanging = true;
                board.exchange(id, scheduler.report(), Peers.lifetime(replicas), others -> {
                    exchanging = false;
                    if (others != null && !dead) {
                        scheduler.hear(others);
                    }
                });
            }
        });
    }

    double demand() {
        return scheduler.demand();
    }

    void discover(List<Server> servers) {
        scheduler.setEndpoints(servers);
    }

    void kill() {
        dead = true;
        List.copyOf(open.entrySet()).forEach(entry -> {
            entry.getValue().run();
            entry.getKey().breakOff(timeline.now());
        });
    }

    /** Out of step with the other replicas. */
    private void repeat(long period, Runnable action) {
        timeline.every(period, random.nextLong(period), () -> {
            if (!dead) {
                action.run();
            }
        });
    }

    private void scrape(Server server, Setup.Scrapes scrapes) {
        if (scrapes == Setup.Scrapes.NONE || !server.up()) {
            return;
        }
        BackendLoad load = server.load();
        BackendCache cache = server.cache();
        long askedAt = timeline.now() + (scrapes == Setup.Scrapes.STALE ? SCRAPE_LAG : 0);
        timeline.after(scrapes == Setup.Scrapes.PROMPT ? 0 : SCRAPE_LAG, () -> {
            scheduler.observe(server, load, askedAt);
            scheduler.observe(server, cache);
        });
    }

    void submit(SimulatedCall call) {
        open.put(call, () -> {});
        Flow flow = call.flow;
        long estimate = Math.round(call.inputTokens * (1 + random.nextDouble(-ESTIMATE_ERROR, ESTIMATE_ERROR)));
        var job = new Job(
                flow.tenant(),
                flow.weight(),
                flow.priority(),
                estimate,
                call.stream,
                (long) call.inputTokens * BYTES_PER_TOKEN,
                call.attempt,
                true,
                () -> affinity(call),
                flow.isOverLimit());
        scheduler.submit(job, new Ticket.Listener<>() {

            @Override
            public void start(Ticket ticket, Server server) {
                call.waitReason = ticket.waitReason();
                if (server.up()) {
                    open.put(call, server.send(call, new Relay(call, ticket, () -> open.remove(call))));
                } else {
                    timeline.after(FAILED_CONNECTION, ticket::retry);
                }
            }

            @Override
            public void takeBack(Ticket ticket) {
                requireNonNull(open.put(call, () -> {})).run();
                ticket.requeue();
            }

            @Override
            public void shed(Refusal refusal) {
                open.remove(call);
                call.refuse(timeline.now(), refusal.retryAfterMillis() * 1_000_000);
            }
        });
    }

    private record Relay(SimulatedCall call, Ticket ticket, Runnable onEnd) implements Server.Caller {
        @Override
        public void output(int tokensSoFar) {
            ticket.output(tokensSoFar);
        }

        @Override
        public void ended() {
            onEnd.run();
            ticket.end(
                    call.served(),
                    new Usage(call.inputTokens, 0, call.served() ? call.outputTokens : 0, !call.served()));
        }
    }
}
