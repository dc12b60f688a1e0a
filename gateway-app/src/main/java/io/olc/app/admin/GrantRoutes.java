package io.olc.app.admin;

import io.olc.boot.LiveConfig;
import io.olc.decision.Snapshot;
import io.olc.limit.Counter;
import io.olc.limit.CounterStatus;
import io.olc.limit.LimitStore;
import io.olc.model.Tags;
import java.util.Map;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.NestedExceptionUtils;
import reactor.core.publisher.Mono;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerRoutes;

/** Tops up quotas, and logs it. */
final class GrantRoutes implements AdminRoutes {
    private static final Logger log = LoggerFactory.getLogger(GrantRoutes.class);

    private final LiveConfig config;
    private final LimitStore store;

    GrantRoutes(LiveConfig config, LimitStore store) {
        this.config = config;
        this.store = store;
    }

    @Override
    public void addTo(HttpServerRoutes routes) {
        routes.post(
                "/api/grant",
                (request, response) -> AdminJson.body(request, Grant.class)
                        .flatMap(grant -> grant(grant, request))
                        .flatMap(result -> AdminJson.reply(response, result)));
    }

    private Mono<Grant.Result> grant(Grant grant, HttpServerRequest request) {
        Snapshot snapshot = config.get();
        Counter counter = grant.counter(snapshot);
        long amount = grant.checkedAmount(counter.limit().unit());
        String what = "Grant of %s on rule '%s' (%s) for %s, from %s, reason %s"
                .formatted(
                        counter.limit().unit().text(amount),
                        counter.limit().owner().rule(),
                        counter.limit().describe(),
                        AdminJson.MAPPER.writeValueAsString(Tags.shown(
                                Objects.requireNonNullElse(grant.per(), Map.of()),
                                snapshot.config().recordTags())),
                        request.remoteAddress(),
                        AdminJson.MAPPER.writeValueAsString(Objects.requireNonNullElse(grant.reason(), "")));
        // On the future, so that it is logged even if the operator has hung up.
        return Mono.fromFuture(
                        store.grant(counter, amount)
                                .whenComplete((reading, error) ->
                                        log.warn("{}: {}", what, error == null ? "done" : why(error))),
                        true)
                .map(reading -> new Grant.Result(
                        CounterStatus.of(reading), counter.limit().owner().shared()))
                .onErrorMap(error -> new AdminException(503, why(error)));
    }

    private static String why(Throwable error) {
        return String.valueOf(NestedExceptionUtils.getMostSpecificCause(error).getMessage());
    }
}
