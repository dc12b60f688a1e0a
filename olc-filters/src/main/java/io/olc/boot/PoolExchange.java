package io.olc.boot;

import io.olc.pool.Pool;
import io.olc.pool.fleet.Peers;
import io.olc.pool.fleet.PoolReport;
import io.olc.pool.schedule.PoolScheduler;
import io.olc.redis.Board;
import io.olc.redis.RedisLink;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Passes the pools' reports between the replicas, in one round trip for all pools. */
final class PoolExchange {
    record Reports(Map<String, PoolReport> pools) {}

    private static final Duration LAST_WAIT = Duration.ofMillis(500);

    private final LiveConfig config;
    private final RedisLink link;
    private final Board<Reports> board;

    PoolExchange(LiveConfig config, RedisLink link) {
        this.config = config;
        this.link = link;
        board = new Board<>(link, "pools", Reports.class);
    }

    void start(BackgroundTasks tasks) {
        config.onReload(snapshot -> join());
        // Before any call: a cold first exchange can take so long that the replica would think itself cut off.
        exchangeIfDue();
        tasks.every(PoolScheduler.TICK, "fleet", this::exchangeIfDue);
    }

    /** Once the last call has ended. The others would otherwise keep this replica's slots for it, as if it had died. */
    void leave() {
        Reports last = reports(config.get().pools().withDraining().values(), scheduler -> {
            PoolReport report = scheduler.report();
            return new PoolReport(report.sequence(), false, report.priorities(), List.of(), List.of(), Map.of(), null);
        });
        board.exchange(last, Peers.lifetime(link.replicas())).take(LAST_WAIT).block();
    }

    /** For pools that are new, and since the number of replicas changes. */
    private void join() {
        config.get().pools().all().forEach(pool -> pool.scheduler().joinFleet(link.replicas()));
    }

    /** Blocks until Redis has answered, so that a pool hears the reply to its own last report. */
    private void exchangeIfDue() {
        join();
        Collection<Pool> pools = config.get().pools().withDraining().values();
        if (pools.stream().noneMatch(pool -> pool.scheduler().reportDue())) {
            return;
        }
        Map<String, Reports> others = board.exchange(
                        reports(pools, PoolScheduler::report), Peers.lifetime(link.replicas()))
                .block();
        if (others != null) {
            pools.forEach(pool -> pool.scheduler().hear(on(pool, others)));
        }
    }

    private static Reports reports(Collection<Pool> pools, Function<PoolScheduler<?>, PoolReport> report) {
        return new Reports(
                pools.stream().collect(Collectors.toMap(Pool::name, pool -> report.apply(pool.scheduler()))));
    }

    private static Map<String, PoolReport> on(Pool pool, Map<String, Reports> others) {
        Map<String, PoolReport> reports = new HashMap<>();
        others.forEach((replica, theirs) ->
                reports.compute(replica, (same, none) -> theirs.pools().get(pool.name())));
        return reports;
    }
}
