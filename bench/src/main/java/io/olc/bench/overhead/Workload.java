package io.olc.bench.overhead;

import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.TokenTotals;

/** What is sent through each peer. Each has a mock of its own, whose model is named after it. */
public enum Workload {
    /** 1 KB chat calls, answered at once, on 64 connections. */
    CALLS("calls", "request", 64),
    /** 300 chat streams at once, of 100 events a second each. */
    STREAMS("streams", "streamed event", 300);

    private static final int EVENTS_PER_SECOND = 100;
    /** Makes a body of 1 KB. */
    private static final int INPUT_TOKENS = 184;

    private static final int UNSTREAMED_OUTPUT_TOKENS = 16;

    public final String model;
    final String unit;
    final int connections;

    Workload(String model, String unit, int connections) {
        this.model = model;
        this.unit = unit;
        this.connections = connections;
    }

    String mockOption() {
        return this == CALLS ? "--instant" : "--tokens-per-second=" + EVENTS_PER_SECOND;
    }

    /** A stream lasts the whole run. */
    public String body(int seconds) {
        return this == CALLS
                ? ChatBody.UNSTREAMED.json(model, new TokenTotals(INPUT_TOKENS, UNSTREAMED_OUTPUT_TOKENS))
                : ChatBody.STREAMED.json(model, new TokenTotals(INPUT_TOKENS, (long) EVENTS_PER_SECOND * seconds));
    }

    int mostCalls() {
        return this == CALLS ? Integer.MAX_VALUE : connections;
    }

    /** How many of its unit a run held. */
    long units(long calls, TokenTotals served) {
        return this == CALLS ? calls : served.output();
    }
}
