package io.olc.pool;

import io.olc.pool.schedule.Occupancy;
import java.net.URI;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.BiPredicate;

/**
 * What reloads leave behind: calls at a server that has left its pool, and pools that have left the file. Both are held
 * weakly, and so for as long as any call needs them.
 */
final class Succession {
    record Listing(String pool, URI server) {}

    private final Map<Occupancy, Listing> occupancies = new WeakHashMap<>();
    private final Set<Pool> pools = Collections.newSetFromMap(new WeakHashMap<>());

    /** Those whose pool lists their server. */
    private final Set<Occupancy> claimed = Collections.newSetFromMap(new WeakHashMap<>());

    /** Kept here so that a server stays drained in a pool that a reload makes. */
    private Set<String> drained = Set.of();

    /** Call it before the pools are reconfigured, so that a server can move to a pool that comes earlier in the file. */
    synchronized void expect(Set<Listing> listings) {
        claimed.clear();
        occupancies.forEach((occupancy, listing) -> {
            if (listings.contains(listing)) {
                claimed.add(occupancy);
            }
        });
    }

    /** What the pool had there before, else what a pool that no longer lists the server has. */
    synchronized Occupancy occupancyOf(Listing listing) {
        Occupancy occupancy = find((known, its) -> its.equals(listing))
                .or(() -> find((known, its) -> its.server.equals(listing.server) && !claimed.contains(known)))
                .orElseGet(Occupancy::new);
        occupancies.put(occupancy, listing);
        claimed.add(occupancy);
        return occupancy;
    }

    private Optional<Occupancy> find(BiPredicate<Occupancy, Listing> wanted) {
        return occupancies.entrySet().stream()
                .filter(entry -> wanted.test(entry.getKey(), entry.getValue()))
                .map(Map.Entry::getKey)
                .findFirst();
    }

    synchronized void drain(Set<String> urls) {
        drained = urls;
    }

    synchronized boolean isDrained(URI server) {
        return drained.contains(server.toString());
    }

    synchronized void add(Pool pool) {
        pools.add(pool);
    }

    /** In the file or not. */
    synchronized List<Pool> pools() {
        return List.copyOf(pools);
    }
}
