package io.olc.app.status;

import io.micrometer.core.instrument.MeterRegistry;
import io.olc.app.status.Verdicts.Finding;
import io.olc.app.status.Verdicts.Level;
import io.olc.boot.Identities;
import io.olc.boot.LiveConfig;
import io.olc.boot.RedisStores;
import io.olc.boot.Stores;
import io.olc.config.Problem;
import io.olc.model.Clock;
import io.olc.model.Durations;
import io.olc.model.settings.Mode;
import io.olc.notify.Notices;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** What this replica knows to be wrong with itself and with Redis. Each alert about those has its finding here. */
final class ReplicaFindings {
    private static final double BUSY_CPU = 0.85;
    private static final double FULL_REDIS = 0.9;

    /** What a counter's rise means. It is shown for as long as its alert fires. */
    private enum Event {
        RECORDS_DROPPED("olc.usage.records.dropped", 10, Level.BAD, "Losing records", "The usage log dropped records"),
        OVERFLOW(
                "olc.counter.overflows",
                10,
                Level.WARN,
                "Out of counters",
                "For want of room, callers shared a limit's counter"),
        CLOCK_JUMP("olc.clock.jumps", 30, Level.WARN, "Clock jumped", "Its clock, or that of Redis, jumped"),
        CONNECTIONS_EVICTED(
                "olc.connections.evicted",
                1,
                Level.WARN,
                "Too many connections",
                "It closed idle or stalled connections to make room"),
        REDIS_LOSS(
                "olc.redis.losses",
                60,
                Level.BAD,
                "Lost writes",
                "Totals may be short, as olc usage tells: it lost writes"),
        REDIS_EVICTION("olc.redis.evicted.keys", 10, Level.BAD, "Evicting", "It needs more memory: it evicted keys");

        private final String counter;
        private final int shownMinutes;
        private final Level level;
        private final String headline;
        private final String what;

        Event(String counter, int shownMinutes, Level level, String headline, String what) {
            this.counter = counter;
            this.shownMinutes = shownMinutes;
            this.level = level;
            this.headline = headline;
            this.what = what;
        }
    }

    private record Rise(double to, long atNanos) {}

    private final Map<Event, Rise> rises = new ConcurrentHashMap<>();
    private final LiveConfig config;
    private final Stores stores;
    private final Identities identities;
    private final Notices notices;
    private final MeterRegistry registry;
    private final Clock clock;

    ReplicaFindings(
            LiveConfig config,
            Stores stores,
            Identities identities,
            Notices notices,
            MeterRegistry registry,
            Clock clock) {
        this.config = config;
        this.stores = stores;
        this.identities = identities;
        this.notices = notices;
        this.registry = registry;
        this.clock = clock;
    }

    /** Call it every second. */
    void sample() {
        for (Event event : Event.values()) {
            double count = metric(event.counter);
            Rise last = rises.get(event);
            if (count > (last == null ? 0 : last.to)) {
                rises.put(event, new Rise(count, clock.nanos()));
            }
        }
    }

    /** Whether a caller's good key or token may be refused. */
    boolean identitiesFailing() {
        return identities.issuerFailing() || !identities.keysFileProblems().isEmpty();
    }

    /** Of the file and of {@code keys-file}. */
    Stream<Problem> problems() {
        return Stream.concat(config.watcher().problems().stream(), identities.keysFileProblems().stream());
    }

    List<Finding> ofGateway(History.Minute minute) {
        Outcomes all = Outcomes.of(minute.tally());
        Mode mode = config.get().config().mode();
        List<String> restart = config.watcher().awaitingRestart();
        String hook = notices.failure();
        List<Finding> found = new ArrayList<>();
        if (stores.stateFailing()) {
            found.add(new Finding(
                    Level.BAD, "Cannot save", "state-dir cannot be written, so a restart would lose usage."));
        }
        if (metric("olc.usage.log.failing") > 0) {
            found.add(new Finding(
                    Level.BAD,
                    "Usage log failing",
                    "usage-log cannot be written, so a restart would lose the records that wait."));
        }
        if (!config.watcher().valid()) {
            found.add(new Finding(
                    Level.WARN, "File refused", "The edited file has errors, so the last good one stays in force."));
        }
        if (!identities.keysFileProblems().isEmpty()) {
            found.add(new Finding(
                    Level.WARN, "Keys file has errors", "keys-file is in force only as far as it can be read."));
        }
        if (identities.issuerFailing()) {
            found.add(new Finding(
                    Level.WARN,
                    "Issuer unreachable",
                    "The token issuer's keys cannot be fetched, so tokens signed with a new one are refused."));
        }
        if (metric("olc.tenants.full") > 0) {
            found.add(new Finding(
                    Level.WARN, "No room for tenants", "Tokens of new tenants are refused for want of memory."));
        }
        if (all.unserved(Cause.GATEWAY) > 0) {
            found.add(new Finding(
                    Verdicts.gravity(Cause.GATEWAY, all),
                    "Turning calls away",
                    Verdicts.share(all.unserved(Cause.GATEWAY), all)
                            + " were refused for its own reasons; see the refusals."));
        }
        if (!restart.isEmpty()) {
            found.add(new Finding(
                    Level.WARN,
                    "Needs a restart",
                    "The edit of " + String.join(" and ", restart) + " is not in force until then."));
        }
        if (hook != null) {
            found.add(new Finding(Level.WARN, "Notices failing", hook));
        }
        addRecent(found, Event.RECORDS_DROPPED, Event.OVERFLOW, Event.CLOCK_JUMP, Event.CONNECTIONS_EVICTED);
        if (minute.cpu() > BUSY_CPU) {
            found.add(new Finding(Level.WARN, "Short of CPU", cpu(minute)));
        }
        if (mode != Mode.ENFORCE) {
            found.add(new Finding(
                    Level.WARN,
                    "Not enforcing",
                    "The mode is " + mode.name().toLowerCase(Locale.ROOT) + ", so no rule refuses a call."));
        }
        return found;
    }

    static String cpu(History.Minute minute) {
        return "It used " + Math.round(minute.cpu() * 100) + "% of its CPU in the last minute.";
    }

    Verdicts.Tile redis(Outcomes all) {
        RedisStores sharing = stores.sharing();
        if (sharing == null) {
            return Verdicts.Tile.of(
                    List.of(),
                    new Finding(
                            Level.UNUSED, "Not used", "The file names no Redis, so this replica counts on its own."));
        }
        List<Finding> found = new ArrayList<>();
        String refused = sharing.link().misconfiguration();
        if (refused != null) {
            found.add(new Finding(
                    Level.BAD, "Settings refused", "Check its password, permissions and TLS settings: " + refused));
        } else if (stores.degraded()) {
            found.add(new Finding(Level.BAD, "Not answering", "Shared limits are being decided without it."));
        } else if (all.unserved(Cause.REDIS) > 0) {
            found.add(new Finding(
                    Level.WARN,
                    "Was away",
                    Verdicts.share(all.unserved(Cause.REDIS), all) + " were refused for want of it."));
        }
        addRecent(found, Event.REDIS_LOSS, Event.REDIS_EVICTION);
        if (metric("olc.redis.memory.used.ratio") > FULL_REDIS) {
            found.add(new Finding(Level.WARN, "Nearly full", "It uses over 90% of its maxmemory."));
        }
        if (metric("olc.redis.may.evict.quotas") > 0) {
            found.add(new Finding(
                    Level.WARN, "May evict quotas", "Set its maxmemory-policy to noeviction or volatile-lru."));
        }
        return Verdicts.Tile.of(
                found,
                new Finding(
                        Level.OK,
                        "Fine",
                        "It answers. Replicas that share it: " + sharing.link().replicas() + "."));
    }

    private void addRecent(List<Finding> found, Event... events) {
        for (Event event : events) {
            Rise last = rises.get(event);
            long seconds = last == null ? Long.MAX_VALUE : (clock.nanos() - last.atNanos) / 1_000_000_000;
            if (seconds < 60L * event.shownMinutes) {
                found.add(new Finding(
                        event.level,
                        event.headline,
                        event.what + " " + Durations.spoken(1000 * Math.max(1, seconds)) + " ago."));
            }
        }
    }

    /** The very figure that the alert reads. */
    private double metric(String name) {
        return registry.get(name).meter().measure().iterator().next().getValue();
    }
}
