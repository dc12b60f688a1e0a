package io.olc.app.status;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What a replica says of itself.
 *
 * @param hash of the file in force
 * @param fileRefused whether a later edit of the file has errors
 * @param faults the headlines of its Gateway tile
 * @param pools those that are not idle
 */
record ReplicaReport(
        String name,
        String version,
        String hash,
        boolean fileRefused,
        boolean draining,
        List<String> faults,
        Outcomes minute,
        Map<String, PoolLoad> pools) {

    ReplicaReport withBusiestPools(int most) {
        Comparator<PoolLoad> busier = Comparator.comparingInt(PoolLoad::waiting)
                .thenComparingInt(PoolLoad::inFlight)
                .thenComparingLong(PoolLoad::served);
        Map<String, PoolLoad> busiest = pools.entrySet().stream()
                .sorted(Map.Entry.comparingByValue(busier.reversed()))
                .limit(most)
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
        return new ReplicaReport(name, version, hash, fileRefused, draining, faults, minute, busiest);
    }
}
