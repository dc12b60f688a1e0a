package io.olc.app.admin;

import io.netty.handler.codec.http.QueryStringDecoder;
import io.olc.boot.EndpointDrains;
import java.net.URI;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.netty.http.server.HttpServerRoutes;

/** Drains an endpoint or puts it back, and tells how far that has got. */
final class DrainRoutes implements AdminRoutes {
    private static final Logger log = LoggerFactory.getLogger(DrainRoutes.class);
    private static final int MOST_NAMED = 20;

    private final EndpointDrains drains;

    DrainRoutes(EndpointDrains drains) {
        this.drains = drains;
    }

    @Override
    public void addTo(HttpServerRoutes routes) {
        routes.post(
                "/api/drain",
                (request, response) -> AdminJson.body(request, DrainRequest.class)
                        .flatMap(asked -> {
                            String url = find(asked.endpoint());
                            boolean undo = Boolean.TRUE.equals(asked.undo());
                            drains.order(url, !undo);
                            log.warn(
                                    "{} of {}, from {}",
                                    undo ? "End of the drain" : "Drain",
                                    url,
                                    request.remoteAddress());
                            return AdminJson.reply(response, drains.status(url));
                        }));
        routes.get("/api/drain", (request, response) -> {
            List<String> named =
                    new QueryStringDecoder(request.uri()).parameters().get("endpoint");
            return AdminJson.reply(response, drains.status(find(named == null ? null : named.get(0))));
        });
    }

    private String find(@Nullable String name) {
        String given = StringUtils.stripEnd(Objects.requireNonNullElse(name, ""), "/");
        Set<String> known = new TreeSet<>(drains.endpoints());
        known.addAll(drains.drained());
        List<String> found = known.stream()
                .filter(url -> url.equals(given) || given.equals(URI.create(url).getAuthority()))
                .toList();
        if (found.size() != 1) {
            throw new AdminException(
                    400,
                    "Name one endpoint, by its URL or by its host and port. The pools have: "
                            + (known.isEmpty()
                                    ? "none"
                                    : String.join(
                                            ", ",
                                            known.stream().limit(MOST_NAMED).toList()))
                            + (known.size() > MOST_NAMED ? " and more." : "."));
        }
        return found.get(0);
    }
}
