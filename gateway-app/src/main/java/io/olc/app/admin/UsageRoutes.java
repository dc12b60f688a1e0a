package io.olc.app.admin;

import static io.olc.app.admin.AdminException.badRequest;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.olc.boot.LiveConfig;
import io.olc.usage.UsageTotals;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;
import reactor.netty.http.server.HttpServerRoutes;

/** Reports usage totals. */
final class UsageRoutes implements AdminRoutes {
    private final UsageTotals totals;
    private final LiveConfig config;

    UsageRoutes(UsageTotals totals, LiveConfig config) {
        this.totals = totals;
        this.config = config;
    }

    @Override
    public void addTo(HttpServerRoutes routes) {
        routes.get("/api/usage", this::usage);
    }

    private Mono<Void> usage(HttpServerRequest request, HttpServerResponse response) {
        Map<String, String> parameters = parameters(request);
        String format = Objects.requireNonNullElse(parameters.remove("format"), "json");
        if (!format.equals("json") && !format.equals("csv")) {
            throw badRequest("'format' must be json or csv.");
        }
        UsageQuery query = UsageQuery.of(parameters);
        return totals.export(query.from(), query.to())
                .onErrorMap(error -> new AdminException(503, "The totals cannot be read, because Redis is away."))
                // A year of rows is too much work for an event loop.
                .publishOn(Schedulers.boundedElastic())
                .map(found -> query.report(
                        found.totals(), found.shortDays(), config.get().config().timeZone()))
                .doOnNext(report -> {
                    // CSV has no place for it.
                    if (report.mayBeShort() != null) {
                        response.header(
                                "x-olc-may-be-short", report.mayBeShort().message());
                    }
                })
                .flatMap(report -> format.equals("json")
                        ? AdminJson.reply(response, report)
                        : response.header(HttpHeaderNames.CONTENT_TYPE, "text/csv; charset=utf-8")
                                .sendString(Mono.just(report.csv()), StandardCharsets.UTF_8)
                                .then());
    }

    private static Map<String, String> parameters(HttpServerRequest request) {
        Map<String, String> parameters = new HashMap<>();
        new QueryStringDecoder(request.uri()).parameters().forEach((name, values) -> {
            if (values.size() > 1) {
                throw badRequest("Give '" + name + "' once.");
            }
            parameters.put(name, values.get(0));
        });
        return parameters;
    }
}
