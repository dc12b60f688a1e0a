package io.olc.app.status;

import io.olc.app.status.Verdicts.Finding;
import io.olc.app.status.Verdicts.Level;
import io.olc.pool.Pool;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** What is wrong with the pools: their endpoints as this replica sees them, and the whole fleet's calls and queues. */
final class PoolFindings {
    private PoolFindings() {}

    /** @param endpoints the worst first */
    static Verdicts.Tile tile(Collection<Pool> pools, List<EndpointRow> endpoints, Outcomes all, PoolLoad load) {
        List<Finding> found = new ArrayList<>();
        pools.forEach(pool -> addPool(
                found,
                pool,
                endpoints.stream().filter(row -> row.pool().equals(pool.name())).toList()));
        if (all.unserved(Cause.BACKEND_KEY) > 0) {
            addUnlessNamed(
                    found,
                    new Finding(
                            Verdicts.gravity(Cause.BACKEND_KEY, all),
                            "Key refused",
                            Verdicts.share(all.unserved(Cause.BACKEND_KEY), all)
                                    + " failed because a backend refuses its pool's api-key."));
        }
        if (Verdicts.notable(all.unserved(Cause.BACKEND), all.calls())) {
            addUnlessNamed(
                    found,
                    new Finding(
                            Level.BAD,
                            "Failing",
                            Verdicts.share(all.unserved(Cause.BACKEND), all) + " failed or timed out at a backend."));
        }
        addQueues(found, all, load);
        return Verdicts.Tile.of(found, allWell(pools, endpoints, load));
    }

    private static void addUnlessNamed(List<Finding> found, Finding general) {
        if (found.stream()
                .noneMatch(named -> named.headline().equals(general.headline())
                        && named.level().compareTo(general.level()) >= 0)) {
            found.add(general);
        }
    }

    private static void addPool(List<Finding> found, Pool pool, List<EndpointRow> endpoints) {
        List<EndpointRow> faulty =
                endpoints.stream().filter(row -> row.health().faulty()).toList();
        String name = "Pool '" + pool.name() + "'";
        if (faulty.isEmpty()) {
            // One that is empty, drained or asleep is down only while calls want it.
            if (pool.isDown() && pool.scheduler().demand() > 0) {
                found.add(new Finding(Level.BAD, "Down", name + " has calls for it, and no endpoint that takes them."));
            }
            return;
        }
        EndpointRow worst = faulty.get(0);
        String which = worst.url() + ". " + worst.health().reason()
                + (faulty.size() > 1
                        ? " In all, " + faulty.size() + " of its " + endpoints.size() + " endpoints have a fault."
                        : "");
        if (pool.isDown()) {
            found.add(new Finding(Level.BAD, "Down", name + " has no healthy endpoint. See " + which));
        } else if (worst.health().headline().equals(EndpointRow.EJECTED)) {
            found.add(new Finding(Level.WARN, "Partly down", name + " at " + which));
        } else {
            found.add(new Finding(worst.health().level(), worst.health().headline(), name + " at " + which));
        }
    }

    private static void addQueues(List<Finding> found, Outcomes all, PoolLoad load) {
        long batch = load.queuedBatch();
        long urgent = load.queued() - batch;
        long shed = all.unserved(Cause.SHED);
        String shedding = shed == 0 ? "" : Verdicts.share(shed, all) + " were shed" + Verdicts.chiefly(all, Cause.SHED);
        if (batch + urgent > 0) {
            String queue = "Queued now: " + batch + " batch, " + urgent + " other. ";
            found.add(new Finding(
                    Level.WARN, urgent == 0 ? "Full: batch held back" : "Full", (queue + shedding).strip()));
        } else if (shed > 0) {
            found.add(new Finding(Level.WARN, "Shed calls", "Nothing is queued now. " + shedding));
        }
    }

    private static Finding allWell(Collection<Pool> pools, List<EndpointRow> endpoints, PoolLoad load) {
        long healthy = endpoints.stream()
                .filter(row -> row.health().level() == Level.OK)
                .count();
        String health = "Endpoints that take calls: " + healthy + " of " + endpoints.size() + ".";
        if (load.waitingForTurn() > 0) {
            return new Finding(
                    Level.OK,
                    "Taking turns",
                    health + " Calls waiting for a turn in the cache: " + load.waitingForTurn() + ".");
        }
        if (pools.isEmpty()) {
            return new Finding(Level.UNUSED, "No pools", "The file names no pool.");
        }
        return healthy == 0
                ? new Finding(Level.UNUSED, "Idle", "No endpoint takes calls, and no call waits for one.")
                : new Finding(Level.OK, "Fine", health + " Nothing is queued.");
    }
}
