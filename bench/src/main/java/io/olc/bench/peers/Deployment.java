package io.olc.bench.peers;

import java.net.URI;
import java.util.List;

/**
 * What a peer is started for.
 *
 * @param cpus those that it sizes itself for
 */
record Deployment(Purpose purpose, List<URI> endpoints, List<Integer> cpus) {
    /** How many of a flood's calls run at once, where a peer needs to be told. Their prompts then take about 1.3 s to read. */
    static final int BATCH_SLOTS = 8;

    /** What a flood asks for, where only a model's name can set it apart. */
    static final String BATCH_MODEL = "batch";

    enum Purpose {
        /** To refuse nothing, and to cost as little as it can. */
        SPEED,
        /** To keep chat in time beside a flood. */
        FLOOD,
        /** To serve coding agents whose conversations do not all fit in the cache. */
        AGENTS
    }

    int[] cpuNumbers() {
        return cpus.stream().mapToInt(Integer::intValue).toArray();
    }
}
