package io.olc.pool;

import io.olc.adaptive.BuiltInCollectors;
import io.olc.adaptive.Collector;
import io.olc.model.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Keeps a health check and a scraper going for each endpoint of each pool. */
public final class PoolWatcher {
    private record Watch(HealthCheck check, Scraper scraper) {}

    private final Prober prober;
    private final List<Collector> collectors;
    private final Clock clock;
    private Map<Endpoint, Watch> watches = Map.of();

    /** @param custom asked before the built-in collectors */
    public PoolWatcher(Prober prober, List<Collector> custom, Clock clock) {
        this.prober = prober;
        this.collectors =
                Stream.concat(custom.stream(), BuiltInCollectors.ALL.stream()).toList();
        this.clock = clock;
    }

    /**
     * Sends whatever is due, without waiting for it. Call it many times a second, from one thread.
     *
     * @param readByRules the pools whose load matters even while they have no calls
     */
    public void tick(Pools pools, Set<String> readByRules) {
        Map<Endpoint, Watch> current = new HashMap<>();
        for (Pool pool : pools.all()) {
            boolean wanted = pool.scheduler().inUse() || readByRules.contains(pool.name());
            for (Endpoint endpoint : pool.endpoints()) {
                Watch watch = watches.get(endpoint);
                if (watch == null) {
                    watch = new Watch(
                            new HealthCheck(pool, endpoint, prober, clock),
                            new Scraper(pool, endpoint, prober, collectors, clock));
                }
                current.put(endpoint, watch);
                watch.check.tick();
                watch.scraper.tick(wanted);
            }
        }
        watches = current;
    }
}
