package io.olc.bench.simulation;

import io.olc.app.mock.engine.EngineSettings;
import io.olc.model.settings.QueueConfig;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;

/** What a run simulates: the traffic, the backends, and the gateway's view of them. */
public final class Setup {
    public enum Scrapes {
        PROMPT,
        /** Each answer takes half a second to come back. */
        LAGGING,
        /** Each answer comes at once but is half a second old, which the gateway cannot know. */
        STALE,
        NONE
    }

    public final List<Flow> flows;
    public EngineSettings engine = EngineSettings.DEFAULT;
    public int seconds = 400;
    public int endpoints = 1;
    public int replicas = 1;
    public Scrapes scrapes = Scrapes.PROMPT;
    boolean withRedis;
    boolean pinned;
    BiConsumer<Timeline, SimulatedFleet> fleetMishap = (timeline, fleet) -> {};
    public boolean prefixCaches;
    public QueueConfig queue = QueueConfig.DEFAULT;
    public BiConsumer<Timeline, Server> mishap = (timeline, server) -> {};

    public Setup(Flow... flows) {
        this.flows = List.of(flows);
    }

    public Setup engine(EngineSettings engine) {
        this.engine = engine;
        return this;
    }

    /** For how long calls arrive. */
    public Setup seconds(int seconds) {
        this.seconds = seconds;
        return this;
    }

    public Setup endpoints(int endpoints) {
        this.endpoints = endpoints;
        return this;
    }

    /** Replicas that share nothing. */
    public Setup replicas(int replicas) {
        this.replicas = replicas;
        return this;
    }

    /** @param pinned whether each tenant's calls all go to one replica, and not each to one at random */
    public Setup fleet(int replicas, boolean pinned) {
        withRedis = true;
        this.pinned = pinned;
        return replicas(replicas);
    }

    public Setup fleetMishap(BiConsumer<Timeline, SimulatedFleet> mishap) {
        fleetMishap = mishap;
        return this;
    }

    public Setup scrapes(Scrapes scrapes) {
        this.scrapes = scrapes;
        return this;
    }

    public Setup queue(QueueConfig queue) {
        this.queue = queue;
        return this;
    }

    public Setup withPrefixCaches() {
        prefixCaches = true;
        return this;
    }

    /** Plans what befalls the first endpoint. */
    public Setup mishap(BiConsumer<Timeline, Server> mishap) {
        this.mishap = mishap;
        return this;
    }

    /** In order of arrival; the same for the same seed, whatever stands in front of the backends. */
    public List<SimulatedCall> calls(int seed) {
        var random = new SplittableRandom(seed);
        return flows.stream()
                .flatMap(flow -> flow.calls(this, random.split()).stream())
                .sorted(Comparator.comparingLong(call -> call.arrivedAt))
                .toList();
    }
}
