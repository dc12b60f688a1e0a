package io.olc.bench.overload;

import io.olc.app.mock.engine.EngineSettings;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;

/** What a run simulates: the traffic, the backends, and the gateway's view of them. */
final class Setup {
    enum Scrapes {
        PROMPT,
        /** Each answer takes half a second to come back. */
        LAGGING,
        /** Each answer comes at once but is half a second old, which the gateway cannot know. */
        STALE,
        NONE
    }

    final List<Flow> flows;
    EngineSettings engine = EngineSettings.DEFAULT;
    int seconds = 400;
    int endpoints = 1;
    int replicas = 1;
    Scrapes scrapes = Scrapes.PROMPT;
    boolean prefixCaches;
    BiConsumer<Timeline, Server> mishap = (timeline, server) -> {};

    Setup(Flow... flows) {
        this.flows = List.of(flows);
    }

    Setup engine(EngineSettings engine) {
        this.engine = engine;
        return this;
    }

    /** For how long calls arrive. */
    Setup seconds(int seconds) {
        this.seconds = seconds;
        return this;
    }

    Setup endpoints(int endpoints) {
        this.endpoints = endpoints;
        return this;
    }

    Setup replicas(int replicas) {
        this.replicas = replicas;
        return this;
    }

    Setup scrapes(Scrapes scrapes) {
        this.scrapes = scrapes;
        return this;
    }

    Setup withPrefixCaches() {
        prefixCaches = true;
        return this;
    }

    /** Plans what befalls the first endpoint. */
    Setup mishap(BiConsumer<Timeline, Server> mishap) {
        this.mishap = mishap;
        return this;
    }

    /** In order of arrival; the same for the same seed, whatever stands in front of the backends. */
    List<SimulatedCall> calls(int seed) {
        var random = new SplittableRandom(seed);
        return flows.stream()
                .flatMap(flow -> flow.calls(this, random.split()).stream())
                .sorted(Comparator.comparingLong(call -> call.arrivedAt))
                .toList();
    }
}
