package io.olc.app.admin;

import static java.util.Objects.requireNonNullElse;

import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;
import reactor.netty.http.server.HttpServerRoutes;

/** Serves the {@link KeyDesk}. */
final class KeyRoutes implements AdminRoutes {
    private static final int MAX_NAME_CHARS = 128;

    private final KeyDesk desk;

    KeyRoutes(KeyDesk desk) {
        this.desk = desk;
    }

    @Override
    public void addTo(HttpServerRoutes routes) {
        routes.get(
                "/api/keys",
                (request, response) -> reply(
                        response,
                        () -> desk.list(
                                query(request, "tenant"),
                                Boolean.parseBoolean(query(request, "all")),
                                after(request))));
        routes.get("/api/keys/export", (request, response) -> reply(response, () -> desk.export(after(request))));
        routes.post(
                "/api/keys", (request, response) -> change(request, response, KeyBodies.Create.class, desk::create));
        routes.post(
                "/api/keys/import",
                (request, response) -> change(request, response, KeyBodies.Backup.class, desk::restore));
        routes.post(
                "/api/keys/{id}/rotate",
                (request, response) -> change(
                        request,
                        response,
                        KeyBodies.Rotate.class,
                        (asked, who) -> desk.rotate(id(request), asked, who)));
        routes.delete("/api/keys/{id}", (request, response) -> {
            String who = who(request);
            return reply(response, () -> desk.revoke(id(request), who));
        });
    }

    private static <T> Mono<Void> change(
            HttpServerRequest request, HttpServerResponse response, Class<T> type, BiFunction<T, String, Object> work) {
        String who = who(request);
        return AdminJson.body(request, type).flatMap(asked -> reply(response, () -> work.apply(asked, who)));
    }

    /** On a future, so that a change is finished and logged even if the operator hangs up. */
    private static Mono<Void> reply(HttpServerResponse response, Supplier<Object> work) {
        return Mono.fromFuture(CompletableFuture.supplyAsync(work, Schedulers.boundedElastic()::schedule), true)
                .flatMap(body -> AdminJson.reply(response, body));
    }

    private static String who(HttpServerRequest request) {
        String name = StringUtils.abbreviate(requireNonNullElse(query(request, "by"), ""), MAX_NAME_CHARS);
        return "from " + request.remoteAddress() + ", by " + AdminJson.MAPPER.writeValueAsString(name);
    }

    private static String id(HttpServerRequest request) {
        return requireNonNullElse(request.param("id"), "");
    }

    private static String after(HttpServerRequest request) {
        return requireNonNullElse(query(request, "after"), "");
    }

    private static @Nullable String query(HttpServerRequest request, String name) {
        try {
            List<String> values =
                    new QueryStringDecoder(request.uri()).parameters().get(name);
            return values == null ? null : values.get(0);
        } catch (IllegalArgumentException e) {
            throw AdminException.badRequest("The query has a broken % escape.");
        }
    }
}
