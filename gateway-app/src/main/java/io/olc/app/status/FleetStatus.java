package io.olc.app.status;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The reports of this replica and of those that it hears, taken together.
 *
 * @param silent the replicas that Redis counts but that post nothing
 */
record FleetStatus(Scope scope, ReplicaReport own, List<ReplicaReport> others, int silent) {
    private static final int NAMED_REPLICAS = 3;

    enum Scope {
        FLEET,
        NO_REDIS,
        REDIS_AWAY
    }

    /** @param calls that ended in the last minute */
    record Row(
            String name,
            boolean self,
            String version,
            String hash,
            boolean fileRefused,
            boolean draining,
            List<String> faults,
            long calls,
            int inFlight,
            int waiting) {}

    static FleetStatus of(ReplicaReport own, FleetBoard.Others others) {
        return others.away()
                ? new FleetStatus(Scope.REDIS_AWAY, own, List.of(), 0)
                : new FleetStatus(
                        Scope.FLEET,
                        own,
                        others.notices().stream()
                                .map(FleetBoard.Notice::report)
                                .sorted(Comparator.comparing(ReplicaReport::name))
                                .toList(),
                        others.silent());
    }

    static FleetStatus withoutRedis(ReplicaReport own) {
        return new FleetStatus(Scope.NO_REDIS, own, List.of(), 0);
    }

    private Stream<ReplicaReport> all() {
        return Stream.concat(Stream.of(own), others.stream());
    }

    Outcomes minute() {
        return Outcomes.sum(all().map(ReplicaReport::minute).toList());
    }

    PoolLoad load(String pool) {
        return PoolLoad.sum(all().map(replica -> replica.pools().get(pool))
                .filter(Objects::nonNull)
                .toList());
    }

    PoolLoad loadOfAllPools() {
        return PoolLoad.sum(
                all().flatMap(replica -> replica.pools().values().stream()).toList());
    }

    /** This replica first. */
    List<Row> rows() {
        return Stream.concat(Stream.of(row(own, true)), others.stream().map(other -> row(other, false)))
                .toList();
    }

    private static Row row(ReplicaReport replica, boolean self) {
        PoolLoad load = PoolLoad.sum(List.copyOf(replica.pools().values()));
        return new Row(
                replica.name(),
                self,
                replica.version(),
                replica.hash(),
                replica.fileRefused(),
                replica.draining(),
                replica.faults(),
                replica.minute().calls(),
                load.inFlight(),
                load.waiting());
    }

    boolean filesDiffer() {
        return others.stream().anyMatch(other -> !other.hash().equals(own.hash()));
    }

    /** Where the replicas are not as one, in sentences. */
    List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        if (others.stream().anyMatch(ReplicaReport::fileRefused)) {
            warnings.add("An edit of the file was refused at " + named(ReplicaReport::fileRefused)
                    + ", where the last good one stays in force. The errors are on that replica's page.");
        }
        if (filesDiffer()) {
            warnings.add("Another file than this replica's is in force at "
                    + named(other -> !other.hash().equals(own.hash())) + ".");
        }
        if (silent > 0) {
            warnings.add(
                    "Redis counts " + silent + (silent == 1 ? " more replica that posts" : " more replicas that post")
                            + " nothing, as an older version does, or one that has just died. The figures leave "
                            + (silent == 1 ? "it" : "them") + " out.");
        }
        return warnings;
    }

    private String named(Predicate<ReplicaReport> which) {
        List<String> names =
                others.stream().filter(which).map(ReplicaReport::name).toList();
        return names.size() <= NAMED_REPLICAS
                ? String.join(", ", names)
                : String.join(", ", names.subList(0, NAMED_REPLICAS)) + " and " + (names.size() - NAMED_REPLICAS)
                        + " more";
    }
}
