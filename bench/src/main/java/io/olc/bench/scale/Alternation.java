package io.olc.bench.scale;

import io.olc.bench.report.Finding;
import io.olc.bench.report.Samples;
import io.olc.bench.report.Table;
import io.olc.bench.rig.Runs;
import java.io.IOException;
import java.util.ArrayList;

/** Two gateways take turns, so that a slow spell of the machine falls on both. */
final class Alternation {
    private Alternation() {}

    /** Prints what a call costs each, and returns the large one's speed as a share of the small one's. */
    static Finding compare(Runs runs, Subject small, String smallName, Subject large, String largeName, double target)
            throws IOException, InterruptedException {
        var smallCosts = new ArrayList<Double>();
        var largeCosts = new ArrayList<Double>();
        small.lap();
        large.lap();
        for (int round = 1; round <= runs.rounds; round++) {
            System.err.println("Round " + round + " of " + runs.rounds);
            small.run(runs.seconds);
            large.run(runs.seconds);
            smallCosts.add(small.lap());
            largeCosts.add(large.lap());
        }
        var one = new Samples(smallCosts);
        var many = new Samples(largeCosts);
        System.out.println(new Table("gateway", "CPU µs a request")
                .row(smallName, one.summary())
                .row(largeName, many.summary()));
        return Finding.ratio("requests per CPU-second", 1e6 / many.median(), 1e6 / one.median(), target);
    }
}
