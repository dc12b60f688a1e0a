package io.olc.app.status;

import io.micrometer.core.instrument.MeterRegistry;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.olc.app.admin.AdminException;
import io.olc.app.admin.AdminJson;
import io.olc.app.admin.AdminRoutes;
import io.olc.app.status.cache.CacheSampler;
import io.olc.app.status.cache.PoolCache;
import io.olc.boot.BackgroundTasks;
import io.olc.boot.CacheReadings;
import io.olc.boot.LiveConfig;
import io.olc.boot.RedisStores;
import io.olc.boot.Stores;
import io.olc.config.Problem;
import io.olc.model.Clock;
import io.olc.model.settings.GatewayConfig;
import io.olc.pool.Pool;
import io.olc.proxy.client.Drain;
import io.olc.tenant.TenantTable;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.server.HttpServerRoutes;

/** What the page polls, and the admin API's view of the fleet. */
final class StatusApi implements AdminRoutes, AutoCloseable {
    private static final int SHOWN_ERRORS = 50;

    record File(String source, String hash, List<String> errors) {}

    record Fleet(
            FleetStatus.Scope scope,
            List<FleetStatus.Row> replicas,
            int silentReplicas,
            List<String> warnings,
            List<PoolQueue> pools) {}

    /** @param byId null if the text cannot be a request id */
    record Calls(int matched, List<EndedCall> refusals, CallFinder.@Nullable Search byId) {}

    record Status(
            long now,
            Fleet fleet,
            Verdicts.All verdicts,
            File file,
            List<PoolCard> pools,
            List<EndpointRow> endpoints,
            List<History.Sample> samples) {}

    private final BackgroundTasks chores = new BackgroundTasks();
    private final RecentCalls calls;
    private final LiveConfig config;
    private final CacheReadings caches;
    private final History history;
    private final EndpointWatch watch;
    private final ReplicaFindings findings;
    private final Verdicts verdicts;
    private final TenantStandings tenants;
    private final ReplicaReporter reporter;
    private final @Nullable FleetBoard board;
    private final CallFinder finder;

    StatusApi(
            RecentCalls calls,
            LiveConfig config,
            CacheReadings caches,
            Stores stores,
            TenantStandings tenants,
            ReplicaFindings findings,
            EndpointWatch watch,
            Drain drain,
            MeterRegistry registry) {
        this.tenants = tenants;
        this.findings = findings;
        this.watch = watch;
        this.calls = calls;
        this.config = config;
        this.caches = caches;
        // Samples are taken in real time, so they are dated in it, whatever clock the limits run on.
        history = new History(new CacheSampler(caches), config, registry, Clock.SYSTEM);
        verdicts = new Verdicts(config, findings);
        chores.every(Duration.ofSeconds(1), "status", this::sample);
        reporter = new ReplicaReporter(config, drain, findings);
        RedisStores sharing = stores.sharing();
        board = sharing == null
                ? null
                : new FleetBoard(sharing.link(), calls, () -> reporter.report(history.lastMinute()));
        if (board != null) {
            chores.every(FleetBoard.TICK, "status-board", board::exchangeIfDue);
        }
        finder = new CallFinder(calls, reporter::name, board);
    }

    private void sample() {
        CallTally ended = calls.drain();
        history.sample(ended);
        watch.sample(config.get().pools().all(), ended);
        findings.sample();
    }

    @Override
    public void addTo(HttpServerRoutes routes) {
        get(routes, "/api/status", "after", after -> Mono.just(status(epochMillis(after))));
        get(
                routes,
                "/api/status/tenants",
                "q",
                text -> tenants.search(text.strip(), history.lastMinute().tally()));
        get(routes, "/api/status/refusals", "q", text -> Mono.just(search(CallFinder.unwrapped(text))));
        get(routes, "/api/fleet", "", none -> Mono.just(describe(fleet(history.lastMinute()))));
        get(routes, "/api/calls", "id", id -> finder.find(CallFinder.unwrapped(id)));
    }

    private static void get(HttpServerRoutes routes, String path, String parameter, Function<String, Mono<?>> answer) {
        routes.get(
                path,
                (request, response) -> Mono.defer(() -> answer.apply(new QueryStringDecoder(request.uri())
                                .parameters()
                                .getOrDefault(parameter, List.of(""))
                                .get(0)))
                        .subscribeOn(Schedulers.boundedElastic())
                        .flatMap(found -> AdminJson.reply(response, found)));
    }

    private static long epochMillis(String text) {
        try {
            return text.isEmpty() ? 0 : Long.parseLong(text);
        } catch (NumberFormatException e) {
            throw new AdminException(400, "'after' must be a time in milliseconds since 1970.");
        }
    }

    private Calls search(String text) {
        RecentCalls.Found here = calls.search(text);
        return new Calls(here.matched(), here.refusals(), CallFinder.mayBeId(text) ? finder.search(text) : null);
    }

    private FleetStatus fleet(History.Minute minute) {
        ReplicaReport own = reporter.report(minute);
        return board == null ? FleetStatus.withoutRedis(own) : FleetStatus.of(own, board.others());
    }

    private Fleet describe(FleetStatus fleet) {
        TenantTable listed = config.get().tenants().table();
        List<PoolQueue> queues = config.get().pools().all().stream()
                .map(pool -> PoolQueue.of(pool.name(), fleet.load(pool.name()), listed))
                .toList();
        return new Fleet(fleet.scope(), fleet.rows(), fleet.silent(), fleet.warnings(), queues);
    }

    private Status status(long after) {
        History.Minute minute = history.lastMinute();
        FleetStatus fleet = fleet(minute);
        Fleet described = describe(fleet);
        GatewayConfig file = config.get().config();
        List<String> errors =
                findings.problems().limit(SHOWN_ERRORS).map(Problem::toString).toList();
        List<EndpointRow> endpoints = config.get().pools().all().stream()
                .flatMap(pool -> pool.endpoints().stream()
                        .map(endpoint -> EndpointRow.of(
                                config.get(),
                                pool,
                                endpoint,
                                watch.of(endpoint),
                                minute.tally().at(pool, endpoint))))
                .sorted(Comparator.comparing(EndpointRow::health, Verdicts.Finding.GRAVEST_FIRST))
                .toList();
        Map<String, Pool> byName =
                config.get().pools().all().stream().collect(Collectors.toMap(Pool::name, pool -> pool));
        List<PoolCard> pools = described.pools().stream()
                .flatMap(queue -> Optional.ofNullable(byName.get(queue.pool()))
                        .flatMap(pool -> PoolCard.of(
                                pool,
                                queue,
                                !fleet.others().isEmpty(),
                                PoolCache.of(pool, caches),
                                history.hitRate(pool.name()),
                                file.mode()))
                        .stream())
                .toList();
        return new Status(
                Clock.SYSTEM.epochMillis(),
                described,
                verdicts.of(minute, fleet, endpoints),
                new File(file.source(), file.hash(), errors),
                pools,
                endpoints,
                history.after(after));
    }

    @Override
    public void close() {
        chores.close();
    }
}
