package io.olc.app.status;

import io.micrometer.core.instrument.MeterRegistry;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.olc.app.admin.AdminException;
import io.olc.app.admin.AdminJson;
import io.olc.app.admin.AdminRoutes;
import io.olc.boot.BackgroundTasks;
import io.olc.boot.CacheReadings;
import io.olc.boot.LiveConfig;
import io.olc.boot.Stores;
import io.olc.config.Problem;
import io.olc.limit.LimitStore;
import io.olc.model.Clock;
import io.olc.model.settings.GatewayConfig;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.server.HttpServerRoutes;

/** What the page polls. */
final class StatusApi implements AdminRoutes, AutoCloseable {
    record File(String source, String hash, List<String> errors) {}

    record Status(
            long now,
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
    private final Verdicts verdicts;
    private final TenantStandings tenants;

    StatusApi(
            RecentCalls calls,
            LiveConfig config,
            CacheReadings caches,
            Stores stores,
            LimitStore limits,
            MeterRegistry registry) {
        this.calls = calls;
        this.config = config;
        this.caches = caches;
        // Samples are taken in real time, so they are dated in it, whatever clock the limits run on.
        history = new History(calls, new CacheSampler(caches), config, registry, Clock.SYSTEM);
        verdicts = new Verdicts(config, stores);
        tenants = new TenantStandings(config, limits);
        chores.every(Duration.ofSeconds(1), "status", history::sample);
    }

    @Override
    public void addTo(HttpServerRoutes routes) {
        get(routes, "/api/status", "after", after -> Mono.just(status(epochMillis(after))));
        get(
                routes,
                "/api/status/tenants",
                "q",
                text -> tenants.search(text, history.lastMinute().tally()));
        get(routes, "/api/status/refusals", "q", text -> Mono.just(calls.search(text)));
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

    private Status status(long after) {
        GatewayConfig file = config.get().config();
        List<String> errors =
                config.watcher().problems().stream().map(Problem::toString).toList();
        List<EndpointRow> endpoints = config.get().pools().all().stream()
                .flatMap(pool -> pool.endpoints().stream().map(endpoint -> EndpointRow.of(pool, endpoint)))
                .sorted(Comparator.comparing(EndpointRow::healthy))
                .toList();
        List<PoolCard> pools = config.get().pools().all().stream()
                .flatMap(pool ->
                        PoolCard.of(pool, PoolCache.of(pool, caches), history.hitRate(pool.name()), file.mode())
                                .stream())
                .toList();
        return new Status(
                Clock.SYSTEM.epochMillis(),
                verdicts.of(history.lastMinute()),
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
