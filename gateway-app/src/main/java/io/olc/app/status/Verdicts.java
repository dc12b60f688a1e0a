package io.olc.app.status;

import io.olc.boot.LiveConfig;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Says of each party whether it is at fault. */
final class Verdicts {
    /** A few calls always go wrong. */
    private static final double NOTABLE_SHARE = 0.05;

    enum Level {
        UNUSED,
        OK,
        WARN,
        BAD
    }

    record Finding(Level level, String headline, String reason) {
        static final Comparator<Finding> GRAVEST_FIRST =
                Comparator.comparing(Finding::level).reversed();

        boolean faulty() {
            return level == Level.WARN || level == Level.BAD;
        }
    }

    /** @param also the other findings, so that one fault hides no other */
    record Tile(Level level, String headline, String reason, List<Finding> also) {
        /** The gravest finding speaks for the party, and of equal ones the first. */
        static Tile of(List<Finding> found, Finding otherwise) {
            List<Finding> sorted = found.stream().sorted(Finding.GRAVEST_FIRST).toList();
            Finding first = sorted.isEmpty() ? otherwise : sorted.get(0);
            return new Tile(
                    first.level,
                    first.headline,
                    first.reason,
                    sorted.stream().skip(1).toList());
        }
    }

    record All(Tile callers, Tile gateway, Tile redis, Tile gpus) {}

    private final LiveConfig config;
    private final ReplicaFindings replica;

    Verdicts(LiveConfig config, ReplicaFindings replica) {
        this.config = config;
        this.replica = replica;
    }

    /** Callers and GPUs are judged by the whole fleet's calls. */
    All of(History.Minute own, FleetStatus fleet, List<EndpointRow> endpoints) {
        Outcomes everywhere = fleet.minute();
        return new All(
                Tile.of(List.of(), callers(everywhere)),
                gateway(own, fleet),
                replica.redis(fleet.own().minute()),
                PoolFindings.tile(config.get().pools().all(), endpoints, everywhere, fleet.loadOfAllPools()));
    }

    private Finding callers(Outcomes all) {
        long limited = all.unserved(Cause.OVER_LIMIT);
        long bad = all.unserved(Cause.BAD_CALL);
        if (all.calls() == 0) {
            return new Finding(Level.OK, "Quiet", "No call ended in the last minute.");
        }
        if (!notable(limited + bad, all.calls())) {
            return new Finding(Level.OK, "Fine", share(limited + bad, all) + " broke a limit or were invalid.");
        }
        if (limited >= bad) {
            return new Finding(
                    Level.WARN,
                    "Over their limits",
                    share(limited, all) + " broke a limit" + chiefly(all, Cause.OVER_LIMIT));
        }
        String reason = share(bad, all) + " had a bad key or were invalid" + chiefly(all, Cause.BAD_CALL);
        return replica.identitiesFailing()
                ? new Finding(Level.WARN, "Being refused", reason + " The gateway's own fault with keys may be why.")
                : new Finding(Level.WARN, "Sending bad calls", reason);
    }

    private Tile gateway(History.Minute minute, FleetStatus fleet) {
        List<Finding> found = new ArrayList<>(replica.ofGateway(minute));
        List<ReplicaReport> troubled = fleet.others().stream()
                .filter(other -> !other.faults().isEmpty())
                .toList();
        if (!troubled.isEmpty()) {
            ReplicaReport first = troubled.get(0);
            found.add(new Finding(
                    Level.WARN,
                    "Fault at another replica",
                    first.name() + ": " + String.join(", ", first.faults()) + "."
                            + (troubled.size() > 1
                                    ? " The Replicas table has " + (troubled.size() - 1) + " more."
                                    : "")));
        }
        if (fleet.filesDiffer()) {
            found.add(new Finding(Level.WARN, "Files differ", "The replicas do not all have the same file in force."));
        }
        return Tile.of(found, new Finding(Level.OK, "Fine", "Its file is in force. " + ReplicaFindings.cpu(minute)));
    }

    static boolean notable(long count, long calls) {
        return count > 0 && (double) count >= NOTABLE_SHARE * (double) calls;
    }

    static Level gravity(Cause cause, Outcomes all) {
        return notable(all.unserved(cause), all.calls()) ? Level.BAD : Level.WARN;
    }

    static String share(long count, Outcomes all) {
        return count + " of the last minute's " + all.calls() + " calls";
    }

    /** Ends a sentence with the tenant that had most of them. */
    static String chiefly(Outcomes all, Cause cause) {
        return all.tenantWithMost(cause)
                .map(top -> ", " + (top.getValue() == all.unserved(cause) ? "all" : top.getValue()) + " from '"
                        + top.getKey() + "'.")
                .orElse(".");
    }
}
