package io.olc.pool.fleet;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The other replicas' last reports on one pool, and whether this replica is in touch with them. Not thread-safe. */
public final class Peers {
    /** @param before null if the replica is new, or had been silent */
    public record News(String replica, @Nullable PoolReport before, PoolReport report) {}

    private static final long EVERY_NANOS = 200_000_000;
    /** Each replica reads every report, so a large fleet exchanges less often, to keep Redis's load linear. */
    private static final long NANOS_PER_REPLICA = 10_000_000;
    /** After this many periods of silence, a replica's queue no longer holds the others back. */
    private static final int SILENT_PERIODS = 5;
    /** And after this much more its slots are free. */
    private static final long LEASE_NANOS = 5_000_000_000L;

    private record Heard(PoolReport report, long at) {}

    private final Map<String, Heard> heard = new TreeMap<>();
    private Map<String, PoolReport> current = Map.of();
    /** 0 for a gateway without Redis. */
    private int replicas;

    private long exchangedAt;

    /** How long a report has to stay where the others read it. */
    public static Duration lifetime(int replicas) {
        return Duration.ofNanos(SILENT_PERIODS * periodNanos(replicas) + LEASE_NANOS);
    }

    private static long periodNanos(int replicas) {
        return Math.max(EVERY_NANOS, NANOS_PER_REPLICA * replicas);
    }

    /** @param replicas as last known, this one included */
    public void join(int replicas, long now) {
        exchangedAt = joined() ? exchangedAt : now;
        this.replicas = Math.max(1, replicas);
    }

    public boolean joined() {
        return replicas > 0;
    }

    public int replicas() {
        return replicas;
    }

    public long periodNanos() {
        return periodNanos(replicas);
    }

    public long silenceNanos() {
        return SILENT_PERIODS * periodNanos();
    }

    /** Whether the last exchange is too long ago to go by. */
    public boolean cutOff(long now) {
        return now - exchangedAt > silenceNanos();
    }

    /** One that is missing is kept until its time is up, since Redis may have lost it. */
    public List<News> hear(Map<String, PoolReport> reports, long now) {
        exchangedAt = now;
        var news = new ArrayList<News>();
        reports.forEach((replica, report) -> {
            Heard before = heard.get(replica);
            if (before == null || before.report.sequence() != report.sequence()) {
                heard.put(replica, new Heard(report, now));
                news.add(new News(replica, current.get(replica), report));
            }
        });
        heard.entrySet()
                .removeIf(entry -> !reports.containsKey(entry.getKey())
                        && now - entry.getValue().at > lifetime(replicas).toNanos());
        return news;
    }

    /** Drops the silent ones from {@link #current}, and returns whether that has changed. */
    public boolean refresh(long now) {
        var next = new TreeMap<String, PoolReport>();
        heard.forEach((replica, last) -> {
            if (now - last.at <= silenceNanos()) {
                next.put(replica, last.report);
            }
        });
        boolean changed = !next.keySet().equals(current.keySet());
        current = next;
        return changed;
    }

    /** Whether these are of all current replicas. If Redis has lost one, its last claim may be higher than is known here. */
    public boolean allAmong(Map<String, PoolReport> reports) {
        return reports.keySet().containsAll(current.keySet());
    }

    /** By replica. */
    public Map<String, PoolReport> current() {
        return current;
    }

    public long heardAt(String replica) {
        return requireNonNull(heard.get(replica)).at;
    }

    /** Also those of silent replicas, whose calls may still run. */
    public List<SlotLease.Claim> claimsOn(String endpoint) {
        return heard.values().stream()
                .map(last -> last.report.endpoints().get(endpoint))
                .filter(Objects::nonNull)
                .map(PoolReport.OfEndpoint::slots)
                .toList();
    }
}
