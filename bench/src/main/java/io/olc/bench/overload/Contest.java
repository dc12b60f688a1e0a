package io.olc.bench.overload;

import java.util.function.ToDoubleFunction;

/** The same calls through the gateway, through a fixed cap, and direct. */
interface Contest {
    record Best(String name, Outcome outcome) {}

    Outcome adaptive();

    Outcome direct();

    Best bestCap(ToDoubleFunction<Outcome> score);
}
