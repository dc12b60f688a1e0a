package io.olc.boot;

import io.micrometer.core.instrument.MeterRegistry;
import io.olc.config.ConfigException;
import io.olc.config.Problem;
import io.olc.limit.LimitStore;
import io.olc.limit.ScopedStore;
import io.olc.limit.local.LocalLimitStore;
import io.olc.limit.redis.KeySweeper;
import io.olc.limit.redis.SharedSums;
import io.olc.model.Clock;
import io.olc.model.Resources;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.LimitConfig;
import io.olc.model.settings.RedisConfig;
import io.olc.pool.place.DrainOrders;
import io.olc.redis.RedisMemory;
import io.olc.session.history.Histories;
import io.olc.session.history.LocalHistoryStore;
import io.olc.state.Durable;
import io.olc.state.StateDirectory;
import io.olc.tenant.CreatedKeys;
import io.olc.tenant.FleetSecret;
import io.olc.tenant.KeyJournal;
import io.olc.tenant.KeyStorage;
import io.olc.tenant.RedisKeyLog;
import io.olc.tenant.TokenTenants;
import io.olc.usage.Ledger;
import io.olc.usage.LocalUsageTotals;
import io.olc.usage.RedisUsageTotals;
import io.olc.usage.Total;
import io.olc.usage.UsageTotals;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where the gateway counts: in this process, and in Redis if the file names one. */
public final class Stores implements AutoCloseable {
    private static final int HEAP_BYTES_PER_TENANT = 16 * 1024;

    private final Clock clock;
    private final TokenTenants tokenTenants;
    private final LocalLimitStore local;
    private final LocalUsageTotals localTotals;
    private final @Nullable RedisStores sharing;
    private final @Nullable RedisUsageTotals sharedTotals;
    private final @Nullable RedisMemory redisMemory;
    private final LocalHistoryStore localHistory;
    private final Histories histories;
    private final TeamStores team;
    private final FleetSecret secret;
    private final DrainOrders drainOrders;
    private final KeyStorage keys;
    private final Map<String, Durable> durables;
    private volatile ZoneId zone;
    private volatile @Nullable StateDirectory state;

    Stores(GatewayConfig config, MeterRegistry registry, Clock clock) {
        this.clock = clock;
        RedisConfig redis = config.redis();
        zone = config.timeZone();
        localTotals = new LocalUsageTotals(() -> zone);
        tokenTenants = new TokenTenants(Resources.heapBytes() / HEAP_BYTES_PER_TENANT, this::crowded, clock);
        local = new LocalLimitStore(clock);
        long historyMemoryBytes = Runtime.getRuntime().maxMemory() / 8;
        secret = new FleetSecret(clock);
        sharing = redis == null ? null : new RedisStores(redis, secret, registry, historyMemoryBytes);
        redisMemory = sharing == null ? null : new RedisMemory(sharing.link());
        localHistory = new LocalHistoryStore(clock, historyMemoryBytes);
        histories = sharing == null ? new Histories(localHistory, localHistory, clock) : sharing.histories();
        drainOrders = new DrainOrders(clock);
        durables = new HashMap<>(
                Map.of("limits", local.state(), "usage", localTotals, "history", localHistory, "secret", secret));
        // With Redis, an old copy on one replica's disk could bring back an order that was undone long ago.
        if (sharing == null) {
            durables.put("drains", drainOrders);
        }
        var created = new CreatedKeys(clock);
        keys = sharing == null ? new KeyJournal(created, () -> save("keys")) : new RedisKeyLog(created, sharing.link());
        if (keys instanceof Durable journal) {
            durables.put("keys", journal);
        }
        sharedTotals = sharing == null
                ? null
                : new RedisUsageTotals(new SharedSums(sharing.link(), local.clockWatch()), () -> zone, clock);
        team = new TeamStores(sharing == null ? null : sharing.link(), local.clockWatch(), () -> zone, clock);
        durables.putAll(team.durables());
    }

    /**
     * Gets ready for a configuration. With Redis, only a quota of {@code scope: node} needs a directory.
     *
     * @throws ConfigException if state-dir is needed and cannot be used
     */
    void prepare(GatewayConfig config) {
        boolean needsState = sharing == null
                || config.rules().stream()
                        .anyMatch(rule ->
                                !rule.shared() && rule.limits().stream().anyMatch(LimitConfig.Quota.class::isInstance));
        if (needsState && state == null) {
            try {
                state = StateDirectory.open(config.stateDir(), durables);
            } catch (IOException e) {
                String reason = e.getClass() == IOException.class ? e.getMessage() : e.toString();
                String message = "cannot use state-dir "
                        + config.stateDir().toAbsolutePath().normalize() + ": " + reason;
                throw new ConfigException(List.of(new Problem(config.source(), 0, message)));
            }
        }
        zone = config.timeZone();
        RedisConfig redis = config.redis();
        if (sharing != null && redis != null) {
            sharing.link().assumeReplicas(redis.replicas());
        }
    }

    FleetSecret secret() {
        return secret;
    }

    KeyStorage keys() {
        return keys;
    }

    DrainOrders drainOrders() {
        return drainOrders;
    }

    Histories histories() {
        return histories;
    }

    TeamStores team() {
        return team;
    }

    UsageTotals totals() {
        return sharedTotals == null ? localTotals : sharedTotals;
    }

    public boolean stateFailing() {
        StateDirectory directory = state;
        return directory != null && directory.failing();
    }

    private boolean save(String name) {
        StateDirectory directory = state;
        return directory != null && directory.save(name);
    }

    public @Nullable RedisStores sharing() {
        return sharing;
    }

    LimitStore limits() {
        return sharing == null ? local : new ScopedStore(local, sharing.limits());
    }

    boolean redisMisconfigured() {
        return sharing != null && sharing.link().misconfiguration() != null;
    }

    public boolean degraded() {
        return sharing != null && sharing.limits().degraded();
    }

    int counters() {
        return local.counters()
                + (sharing == null ? 0 : sharing.limits().table().size());
    }

    private boolean crowded() {
        return local.crowded() || (sharing != null && sharing.limits().table().crowded());
    }

    TokenTenants tokenTenants() {
        return tokenTenants;
    }

    long overflows() {
        return local.overflows()
                + (sharing == null ? 0 : sharing.limits().table().overflows());
    }

    /** Of this machine's clock, which dates totals, and of Redis's, which dates shared quotas. */
    long clockJumps() {
        return local.clockWatch().jumps()
                + (sharing == null ? 0 : sharing.limits().table().clockWatch().jumps());
    }

    /** 0 without Redis. */
    double ofRedisMemory(ToDoubleFunction<RedisMemory> figure) {
        return redisMemory == null ? 0 : figure.applyAsDouble(redisMemory);
    }

    long redisLosses() {
        return sharedTotals == null ? 0 : sharedTotals.sums().losses();
    }

    void start(BackgroundTasks tasks) {

        tasks.every(Duration.ofMinutes(1), "tenants", tokenTenants::sweep);
        // Apart, since writing a large history afresh can take seconds, and quotas must not wait for that.
        durables.keySet().forEach(name -> tasks.every(Duration.ofMillis(400), "save-" + name, () -> save(name)));
        tasks.every(Duration.ofSeconds(10), "sweep", local::sweep);
        tasks.every(Duration.ofSeconds(1), "history-sweep", localHistory::sweep);
        team.start(tasks);
        if (sharedTotals != null) {
            tasks.every(RedisUsageTotals.TICK, "usage-totals", sharedTotals::tick);
        }
        if (sharing != null) {
            sharing.start(tasks);
            KeySweeper sweeper = new KeySweeper(
                    sharing.link(),
                    sharing.limits().table().clockWatch(),
                    Stream.of(Ledger.values())
                            .collect(Collectors.toMap(ledger -> ledger.storedAs, ledger -> ledger.keptDays)));
            tasks.every(Duration.ofSeconds(1), "redis-keys", sweeper::sweepIfDue);
        }
        if (redisMemory != null) {
            tasks.every(RedisMemory.READ_EVERY, "redis-memory", redisMemory::read);
        }
    }

    /** Tenants that have called of late, through any replica, keep their places. It blocks briefly. */
    void restoreTenants() {
        LocalDate today = LocalDate.ofInstant(Instant.ofEpochMilli(clock.epochMillis()), zone);
        totals().read(today.minusDays(2), today)
                .doOnNext(rows ->
                        tokenTenants.restore(rows.stream().map(Total::tenant).toList()))
                .timeout(Duration.ofSeconds(3))
                .onErrorComplete()
                .block();
    }

    void stop() {
        durables.keySet().forEach(this::save);
        if (sharing != null && sharedTotals != null) {
            team.flush(sharing, sharedTotals);
        }
    }

    @Override
    public void close() throws IOException {
        if (sharing != null) {
            sharing.link().close();
        }
        StateDirectory directory = state;
        if (directory != null) {
            directory.close();
        }
    }
}
