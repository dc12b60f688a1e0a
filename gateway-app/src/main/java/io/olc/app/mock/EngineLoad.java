package io.olc.app.mock;

import io.olc.app.mock.engine.CacheLookups;
import io.olc.app.mock.engine.Engine;

/** The gauges and counters of a server's engine at one moment. */
record EngineLoad(int running, int waiting, double kvUsage, long preemptions, CacheLookups lookups) {
    static EngineLoad of(Engine engine) {
        var lookups = new CacheLookups(engine.queriedTokens(), engine.hitTokens());
        return new EngineLoad(engine.running(), engine.waiting(), engine.kvUsage(), engine.preemptions(), lookups);
    }

    static EngineLoad withoutEngine(int openCalls) {
        return new EngineLoad(openCalls, 0, 0, 0, CacheLookups.NONE);
    }
}
