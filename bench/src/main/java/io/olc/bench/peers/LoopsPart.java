package io.olc.bench.peers;

import io.olc.bench.overhead.PeerResults;
import io.olc.bench.overhead.Proxy;
import io.olc.bench.report.Finding;
import io.olc.bench.report.Table;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Profiler;
import io.olc.bench.rig.Runs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Our gateway with two event loops on two cores, which it shares with the load, beside one loop on a core of its own. */
final class LoopsPart {
    private static final String ONE = "one loop, on a core of its own";
    private static final String TWO = "two loops, on that core and the load's";
    private static final int LOOPS = 2;
    private static final int LOCKS_SHOWN = 5;

    /** Past this share of the loops' time, locks would be among the top costs. */
    private static final double MOST_PERCENT = 2;

    private LoopsPart() {}

    /** @param rig one whose {@code olc} sees two cores */
    static PartReport run(BenchRig rig, Deployment deployment, Proxy one, SpeedLoads loads, Runs runs)
            throws IOException, InterruptedException {
        Proxy two = Contender.OLC.start(rig, deployment);
        loads.calls(two, runs.warmupSeconds);
        var results = new PeerResults("call");
        for (int round = 0; round < runs.rounds; round++) {
            results.add(ONE, loads.calls(one, runs.seconds));
            results.add(TWO, loads.calls(two, runs.seconds));
        }
        Path stacks = BenchRig.checkout("bench/target/locks.collapsed");
        var profiler = new Profiler(rig, two.process());
        profiler.startOnLocks();
        double loopNanos =
                (double) LOOPS * loads.calls(two, 2 * runs.seconds).elapsed().toNanos();
        profiler.stopOnLocks(stacks);
        Map<String, Double> waits = Files.readAllLines(stacks).stream()
                .collect(Collectors.groupingBy(
                        LoopsPart::place,
                        Collectors.summingDouble(
                                line -> 100 * Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)) / loopNanos)));
        var locks = new Table("where a thread waited for a lock", "% of the loops' time");
        waits.entrySet().stream()
                .sorted(Map.Entry.<String, Double>comparingByValue().reversed())
                .limit(LOCKS_SHOWN)
                .forEach(wait -> locks.row(wait.getKey(), wait.getValue()));
        double percent =
                waits.values().stream().mapToDouble(Double::doubleValue).sum();
        return new PartReport(
                results.table(ONE, "one loop") + "\n" + locks
                        + "\nA wait includes any time for which the load had the holder's core. The stacks are in `bench/target/locks.collapsed`.\n",
                List.of(Finding.atMost("the loops' time spent waiting for locks", percent, MOST_PERCENT, "%")));
    }

    /** The innermost frame outside the JDK. The last frame of all is the lock's class. */
    private static String place(String line) {
        List<String> frames = List.of(line.split(";"));
        return frames.subList(0, frames.size() - 1).stream()
                .filter(frame -> !frame.matches("(java|jdk|sun)[/.].*"))
                .reduce((outer, inner) -> inner)
                .map(frame -> "`" + frame.substring(frame.lastIndexOf('/') + 1) + "`")
                .orElse("the JDK");
    }
}
