package io.olc.app.admin;

import io.olc.boot.LiveConfig;
import io.olc.decision.Snapshot;
import io.olc.limit.Counter;
import io.olc.limit.CounterStatus;
import io.olc.limit.LimitStore;
import io.olc.model.Digests;
import io.olc.model.Tags;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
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
        long amount = grant.checkedAmount();
        Counter counter = grant.counter(snapshot);
        String what = "Grant of %d on rule '%s' (%s) for %s, from %s, reason %s"
                .formatted(
                        amount,
                        counter.limit().owner().rule(),
                        counter.limit().describe(),
                        AdminJson.MAPPER.writeValueAsString(loggable(grant, snapshot)),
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

    /** A declared tag may hold a credential, unless the file has it recorded. */
    private static Map<String, String> loggable(Grant grant, Snapshot snapshot) {
        Map<String, String> values = new TreeMap<>(Objects.requireNonNullElse(grant.per(), Map.of()));
        values.replaceAll((tag, value) ->
                Tags.BUILT_IN.contains(tag) || snapshot.config().recordTags().contains(tag)
                        ? value
                        : "sha256:" + Digests.sha256Hex(String.valueOf(value)).substring(0, 12));
        return values;
    }
}
