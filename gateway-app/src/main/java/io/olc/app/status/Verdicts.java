package io.olc.app.status;

import io.olc.boot.LiveConfig;
import io.olc.boot.RedisStores;
import io.olc.boot.Stores;
import io.olc.model.settings.Mode;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import java.util.Collection;
import java.util.List;
import java.util.Locale;

/** Says of each party whether it is at fault, from the last minute. The gravest finding speaks for it. */
final class Verdicts {
    /** A few calls always go wrong. */
    private static final double NOTABLE_SHARE = 0.05;

    private static final double BUSY_CPU = 0.85;

    enum Level {
        UNUSED,
        OK,
        WARN,
        BAD
    }

    record Verdict(Level level, String headline, String reason) {}

    record All(Verdict callers, Verdict gateway, Verdict redis, Verdict gpus) {}

    private final LiveConfig config;
    private final Stores stores;

    Verdicts(LiveConfig config, Stores stores) {
        this.config = config;
        this.stores = stores;
    }

    /** Callers and GPUs are judged by the whole fleet's calls. */
    All of(History.Minute own, FleetStatus fleet) {
        Outcomes everywhere = fleet.minute();
        return new All(
                callers(everywhere),
                gateway(own, fleet),
                redis(fleet.own().minute()),
                gpus(everywhere, fleet.loadOfAllPools()));
    }

    private static Verdict callers(Outcomes all) {
        long limited = all.unserved(Cause.OVER_LIMIT);
        long bad = all.unserved(Cause.BAD_CALL);
        if (all.calls() == 0) {
            return new Verdict(Level.OK, "Quiet", "No call ended in the last minute.");
        }
        if (!notable(limited + bad, all)) {
            return new Verdict(Level.OK, "Fine", share(limited + bad, all) + " broke a limit or were invalid.");
        }
        return limited >= bad
                ? new Verdict(
                        Level.WARN,
                        "Over their limits",
                        share(limited, all) + " broke a limit" + chiefly(all, Cause.OVER_LIMIT))
                : new Verdict(
                        Level.WARN,
                        "Sending bad calls",
                        share(bad, all) + " had a bad key or were invalid" + chiefly(all, Cause.BAD_CALL));
    }

    private Verdict gateway(History.Minute minute, FleetStatus fleet) {
        Outcomes all = fleet.own().minute();
        String cpu = "It used " + Math.round(minute.cpu() * 100) + "% of its CPU in the last minute.";
        Mode mode = config.get().config().mode();
        if (stores.stateFailing()) {
            return new Verdict(Level.BAD, "Cannot save", "state-dir cannot be written, so a restart would lose usage.");
        }
        if (minute.droppedRecords() > 0) {
            return new Verdict(
                    Level.BAD,
                    "Losing records",
                    "The usage log dropped " + minute.droppedRecords() + " in the last minute.");
        }
        if (all.unserved(Cause.GATEWAY) > 0) {
            return new Verdict(
                    gravity(Cause.GATEWAY, all),
                    "Turning calls away",
                    share(all.unserved(Cause.GATEWAY), all) + " were refused for its own reasons; see the refusals.");
        }
        if (!config.watcher().valid()) {
            return new Verdict(
                    Level.WARN, "File refused", "The edited file has errors, so the last good one stays in force.");
        }
        if (minute.counterOverflows() > 0) {
            return new Verdict(
                    Level.WARN, "Out of counters", "There are too many limit counters, so some callers share one.");
        }
        if (minute.cpu() > BUSY_CPU) {
            return new Verdict(Level.WARN, "Short of CPU", cpu);
        }
        if (mode != Mode.ENFORCE) {
            return new Verdict(
                    Level.WARN,
                    "Not enforcing",
                    "The mode is " + mode.name().toLowerCase(Locale.ROOT) + ", so no rule refuses a call.");
        }
        if (fleet.others().stream().anyMatch(ReplicaReport::fileRefused)) {
            return new Verdict(Level.WARN, "File refused", "Another replica has refused its edited file.");
        }
        if (fleet.filesDiffer()) {
            return new Verdict(Level.WARN, "Files differ", "The replicas do not all have the same file in force.");
        }
        return new Verdict(Level.OK, "Fine", "Its file is in force. " + cpu);
    }

    private Verdict redis(Outcomes all) {
        RedisStores sharing = stores.sharing();
        if (sharing == null) {
            return new Verdict(Level.UNUSED, "Not used", "The file names no Redis, so this replica counts on its own.");
        }
        if (stores.degraded()) {
            return new Verdict(Level.BAD, "Not answering", "Shared limits are being decided without it.");
        }
        if (all.unserved(Cause.REDIS) > 0) {
            return new Verdict(
                    Level.WARN, "Was away", share(all.unserved(Cause.REDIS), all) + " were refused for want of it.");
        }
        return new Verdict(
                Level.OK,
                "Fine",
                "It answers. Replicas that share it: " + sharing.link().replicas() + ".");
    }

    private Verdict gpus(Outcomes all, PoolLoad load) {
        Collection<Pool> pools = config.get().pools().all();
        List<Endpoint> endpoints =
                pools.stream().flatMap(pool -> pool.endpoints().stream()).toList();
        long healthy = endpoints.stream().filter(Endpoint::healthy).count();
        String health = "Healthy endpoints: " + healthy + " of " + endpoints.size() + ".";
        for (Pool pool : pools) {
            if (pool.isDown()) {
                return new Verdict(Level.BAD, "Down", "Pool '" + pool.name() + "' has no healthy endpoint.");
            }
        }
        if (notable(all.unserved(Cause.BACKEND), all)) {
            return new Verdict(
                    Level.BAD, "Failing", share(all.unserved(Cause.BACKEND), all) + " failed or timed out there.");
        }
        if (healthy < endpoints.size()) {
            return new Verdict(Level.WARN, "Partly down", health);
        }
        long batch = load.queuedBatch();
        long urgent = load.queued() - batch;
        long shed = all.unserved(Cause.SHED);
        String shedding = shed == 0 ? "" : share(shed, all) + " were shed" + chiefly(all, Cause.SHED);
        if (batch + urgent > 0) {
            String queue = "Queued now: " + batch + " batch, " + urgent + " other. ";
            return new Verdict(Level.WARN, urgent == 0 ? "Full: batch held back" : "Full", (queue + shedding).strip());
        }
        if (shed > 0) {
            return new Verdict(Level.WARN, "Shed calls", "Nothing is queued now. " + shedding);
        }
        int waitingForTurn = load.waitingForTurn();
        if (waitingForTurn > 0) {
            return new Verdict(
                    Level.OK,
                    "Taking turns",
                    health + " Calls waiting for a turn in the cache: " + waitingForTurn + ".");
        }
        return endpoints.isEmpty()
                ? new Verdict(Level.UNUSED, "No pools", "The file names no pool.")
                : new Verdict(Level.OK, "Fine", health + " Nothing is queued.");
    }

    private static boolean notable(long count, Outcomes all) {
        return count > 0 && (double) count >= NOTABLE_SHARE * (double) all.calls();
    }

    private static Level gravity(Cause cause, Outcomes all) {
        return notable(all.unserved(cause), all) ? Level.BAD : Level.WARN;
    }

    private static String share(long count, Outcomes all) {
        return count + " of the last minute's " + all.calls() + " calls";
    }

    /** Ends a sentence with the tenant that had most of them. */
    private static String chiefly(Outcomes all, Cause cause) {
        return all.tenantWithMost(cause)
                .map(top -> ", " + (top.getValue() == all.unserved(cause) ? "all" : top.getValue()) + " from '"
                        + top.getKey() + "'.")
                .orElse(".");
    }
}
