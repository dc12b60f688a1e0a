package io.olc.bench.peers;

import io.olc.bench.overhead.Proxy;
import io.olc.bench.report.Table;
import java.io.IOException;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;

/** Looks for the most streams that a peer carries on its one core. */
final class StreamSearch {
    private static final double MOST_ADDED_MILLIS = 20;

    /** Each takes two descriptors here and two in the peer, and one of the 10,000 that our limit allows. */
    private static final int MOST_STREAMS = 8_000;

    private static final double BUSY = 0.85;
    private static final double GROWTH = 1.6;

    private enum Limit {
        PEER("the peer's core"),
        PAUSES("pauses: neither core was full"),
        RIG("**the load and backend**"),
        OPENING("opening them"),
        NOT_FOUND("**not found**");

        final String words;

        Limit(String words) {
            this.words = words;
        }
    }

    private final SpeedLoads loads;
    private final int steps;
    private final int seconds;
    private int carried;
    private double addedMillis;
    private double cores;
    private int failed;
    private Limit limit = Limit.NOT_FOUND;

    private StreamSearch(SpeedLoads loads, int steps, int seconds) {
        this.loads = loads;
        this.steps = steps;
        this.seconds = seconds;
    }

    static PartReport run(Lineup lineup, SpeedLoads loads, CostParts costs, int steps, int seconds)
            throws InterruptedException {
        var table = new Table(
                "proxy",
                "most streams",
                "p99 added there, ms",
                "cores used there",
                "fewest that failed",
                "the limit there");
        Map<Contender, Double> most = new EnumMap<>(Contender.class);
        lineup.inTurn(CostParts.BUT_STOCK, (peer, proxy) -> {
            var search = new StreamSearch(loads, steps, seconds);
            double micros = costs.promptStreams(peer, proxy, 1).run().cpuMicrosPerUnit();
            search.from(1e6 / micros / StampingBackend.EVENTS_PER_SECOND, peer, proxy);
            table.row(
                    peer.title,
                    (long) search.carried,
                    search.addedMillis,
                    search.cores,
                    search.failed == 0 ? "" : (Object) (long) search.failed,
                    search.limit.words);
            if (search.carried > 0 || peer == Contender.OLC) {
                most.put(peer, (double) search.carried);
            }
        });
        return new PartReport(
                table + "\nWhere the limit is the load and backend, the peer may carry more.\n",
                new RatioTargets(peer -> Optional.ofNullable(most.get(peer)))
                        .atLeast(2, "streams", Contender::isLlmGateway)
                        .findings());
    }

    private void from(double guess, Contender peer, Proxy proxy) throws IOException, InterruptedException {
        double next = guess;
        for (int step = 0; step < steps; step++) {
            int streams = (int) Math.max(1, Math.min(MOST_STREAMS, next));
            if (streams == carried || streams == failed) {
                return;
            }
            attempt(proxy, streams);
            System.err.printf(
                    "%s %s %d streams%n", peer.title, carried == streams ? "carried" : "did not carry", streams);
            next = failed == 0 ? carried * GROWTH : carried == 0 ? failed / 2.0 : Math.sqrt((double) carried * failed);
        }
    }

    private void attempt(Proxy proxy, int streams) throws IOException, InterruptedException {
        SpeedLoads.Heard heard = loads.streams(proxy, streams, seconds).orElse(null);
        if (heard == null) {
            failed = streams;
            limit = Limit.OPENING;
            return;
        }
        double direct = loads.directStreams(streams, 1)
                .filter(SpeedLoads.Heard::atFullRate)
                .map(run -> run.delays().p99Millis())
                .orElse(Double.POSITIVE_INFINITY);
        double added = heard.delays().p99Millis() - direct;
        System.err.printf(
                "p99 %.1f ms, and %.1f direct; the peer used %.2f of its core, and the rig %.2f%n",
                heard.delays().p99Millis(), direct, heard.run().cores(), heard.rigCores());
        if (heard.atFullRate() && direct < MOST_ADDED_MILLIS && added < MOST_ADDED_MILLIS) {
            carried = streams;
            addedMillis = added;
            cores = heard.run().cores();
        } else {
            failed = streams;
            boolean rigBusier = heard.rigCores() > Math.max(BUSY, heard.run().cores());
            Limit own = heard.run().cores() > BUSY ? Limit.PEER : Limit.PAUSES;
            limit = direct >= MOST_ADDED_MILLIS || rigBusier ? Limit.RIG : own;
        }
    }
}
