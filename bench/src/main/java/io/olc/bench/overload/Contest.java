package io.olc.bench.overload;

import io.olc.bench.simulation.RunOutcome;
import java.util.function.ToDoubleFunction;

/** The same calls through the gateway, through a fixed cap, and direct. */
interface Contest {
    record Best(String name, RunOutcome outcome) {}

    RunOutcome adaptive();

    RunOutcome direct();

    Best bestCap(ToDoubleFunction<RunOutcome> score);
}
