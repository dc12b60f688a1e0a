package io.olc.bench.peers;

import io.olc.bench.overhead.Latencies;
import io.olc.bench.overhead.PeerResults;
import io.olc.bench.overhead.Proxy;
import io.olc.bench.report.Finding;
import io.olc.bench.report.Samples;
import io.olc.bench.report.Table;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.Runs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The parts in which the peers take turns at one load: its CPU, or the latency that they add. */
final class CostParts {
    static final int STREAMS = 400;
    static final Predicate<Contender> BUT_STOCK = peer -> peer != Contender.STOCK;

    private static final int FEWEST_STREAMS = 6;

    /** A quarter of the gap between events. A peer that waits for the next event, or for a timer, takes longer. */
    private static final double PROMPT_MILLIS = 5;

    private final Lineup lineup;
    private final SpeedLoads loads;
    private final Runs runs;

    /** How many streams each peer can pass on promptly, up to {@link #STREAMS}. */
    private final Map<Contender, Integer> streams = new EnumMap<>(Contender.class);

    CostParts(Lineup lineup, SpeedLoads loads, Runs runs) {
        this.lineup = lineup;
        this.loads = loads;
        this.runs = runs;
    }

    PartReport calls() throws InterruptedException {
        var results = new PeerResults("call");
        rounds((peer, proxy) -> results.add(peer.title, loads.calls(proxy, runs.seconds)));
        return new PartReport(
                table(results),
                costs(results)
                        .atMost(3, "CPU", Contender.NGINX::equals)
                        .atMost(0.5, "CPU", Contender::isLlmGateway)
                        .findings());
    }

    PartReport events() throws InterruptedException {
        var results = new PeerResults("streamed event");
        Map<Contender, List<SpeedLoads.Heard>> heard = new EnumMap<>(Contender.class);
        rounds((peer, proxy) -> {
            SpeedLoads.Heard run = promptStreams(peer, proxy, runs.seconds);
            results.add(peer.title, run.run());
            heard.computeIfAbsent(peer, unused -> new ArrayList<>()).add(run);
        });
        var delays = new Table("proxy", "streams", "an event's median delay, ms", "holds events back");
        List<Finding> findings =
                costs(results).atMost(1.5, "CPU", Contender.NGINX::equals).findings();
        heard.forEach((peer, own) -> {
            double delay = new Samples(
                            own.stream().map(run -> run.delays().medianMillis()).toList())
                    .median();
            String counts =
                    own.stream().map(run -> "" + run.streams()).distinct().collect(Collectors.joining(", "));
            delays.row(peer.title, counts, delay, delay > PROMPT_MILLIS ? "**yes**" : "no");
            if (peer == Contender.OLC) {
                findings.add(Finding.atMost("an event's median delay", delay, PROMPT_MILLIS, " ms"));
            }
        });
        return new PartReport(table(results) + "\n" + delays, findings);
    }

    /** A peer that falls behind gets fewer streams, since a backlog would let it pass many events in one write. */
    SpeedLoads.Heard promptStreams(Contender peer, Proxy proxy, int seconds) throws IOException, InterruptedException {
        while (true) {
            int count = streams.computeIfAbsent(peer, slow -> slow == Contender.LITELLM ? STREAMS / 16 : STREAMS);
            Optional<SpeedLoads.Heard> heard = loads.streams(proxy, count, seconds);
            if (count <= FEWEST_STREAMS
                    || heard.filter(run -> run.atFullRate() && run.delays().medianMillis() <= PROMPT_MILLIS)
                            .isPresent()) {
                return heard.orElseThrow(() -> new BenchFailure("It did not keep " + count + " streams open."));
            }
            streams.put(peer, count / 2);
        }
    }

    PartReport agentsCall() throws InterruptedException {
        var results = new PeerResults("call");
        Map<Contender, AgentCalls> agents = new EnumMap<>(Contender.class);
        rounds((peer, proxy) -> results.add(
                peer.title,
                loads.agents(proxy, agents.computeIfAbsent(peer, unused -> new AgentCalls()), runs.seconds)));
        var routing = new Table("proxy", "turns that went to the endpoint of the turn before, %");
        agents.forEach((peer, calls) -> routing.row(peer.title, Math.round(calls.percentStayed())));
        return new PartReport(
                table(results) + "\n" + routing,
                new RatioTargets(peer -> results.cpuMicrosPerUnit(peer.title).map(micros -> 1 / micros))
                        .atLeast(2, "calls per CPU-second", Contender::isLlmGateway)
                        .findings());
    }

    PartReport latency() throws InterruptedException {
        var latencies = new Latencies(loads.backend.urls.get(0), runs.seconds);
        var text = new StringBuilder();
        Set<Contender> fastEnough = new HashSet<>();
        lineup.inTurn(peer -> true, (peer, proxy) -> {
            long most = Math.round(loads.calls(proxy, 1).unitsPerSecond());
            if (most < Latencies.CALLS_PER_SECOND) {
                text.append("%n%s is too slow for this rate: it served %d calls a second at most.%n"
                        .formatted(peer.title, most));
                return;
            }
            fastEnough.add(peer);
            if (peer.isJvm()) {
                loads.metered(proxy, () -> {
                    latencies.warm(proxy, Math.max(1, runs.warmupSeconds / 5));
                    return peer;
                });
            }
        });
        for (int round = 0; round < runs.rounds; round++) {
            latencies.runDirect();
            lineup.inTurn(
                    fastEnough::contains,
                    (peer, proxy) -> loads.metered(proxy, () -> {
                        latencies.run(peer.title, proxy);
                        return peer;
                    }));
        }
        return new PartReport(
                latencies.table().toString() + text,
                new RatioTargets(peer -> latencies.p99AddedMicros(peer.title))
                        .atMost(0.5, "p99 added", Contender.STOCK::equals)
                        .findings());
    }

    /** The peers take turns, so that a slow spell of the machine falls on them all. */
    private void rounds(Lineup.Turn turn) throws InterruptedException {
        for (int round = 0; round < runs.rounds; round++) {
            lineup.inTurn(BUT_STOCK, turn);
        }
    }

    private static RatioTargets costs(PeerResults results) {
        return new RatioTargets(peer -> results.cpuMicrosPerUnit(peer.title));
    }

    private static String table(PeerResults results) {
        return results.table(Contender.OLC.title, "ours").toString();
    }
}
