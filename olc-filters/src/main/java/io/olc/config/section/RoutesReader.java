package io.olc.config.section;

import io.olc.config.yaml.Quantities;
import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Skipped;
import io.olc.config.yaml.Value;
import io.olc.model.settings.RouteConfig;
import io.olc.model.settings.RouteConfig.Step;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;

/** Reads {@code routes}, once the pools are declared. */
public final class RoutesReader {
    private static final String POOL_PREFIX = RouteConfig.POOL_SCHEME + "://";
    private static final Map<String, Function<Value, Object>> METADATA = Map.of(
            RouteConfig.MAX_BODY,
            Quantities::bodySize,
            RouteConfig.COST,
            cost -> Quantities.count(cost, 0),
            RouteConfig.USAGE_HEADER,
            Scalars::headerName,
            "response-timeout",
            timeout -> timeout.text().equals("-1") ? -1L : millis(timeout),
            "connect-timeout",
            timeout -> (int) Math.min(Integer.MAX_VALUE, millis(timeout)));

    private final Declared declared;

    public RoutesReader(Declared declared) {
        this.declared = declared;
    }

    public RouteConfig route(Value value) {
        Section route = value.section("id", "uri", "order", "predicates", "filters", "metadata");
        String id = route.require("id", declared.routes()::declare)
                .flatMap(name -> name)
                .orElse("");
        Optional<URI> uri = route.require("uri", this::uri);
        int order = route.get("order", Scalars::integer).orElse(0);
        List<Step> predicates = route.require("predicates", all -> StepsReader.PREDICATES.read(all.nonEmpty()))
                .orElse(List.of());
        List<Step> filters = route.get("filters", StepsReader.FILTERS::read).orElse(List.of());
        Map<String, Object> metadata =
                route.get("metadata", RoutesReader::metadata).orElse(Map.of());
        return new RouteConfig(id, uri.orElseThrow(Skipped::new), order, predicates, filters, metadata);
    }

    private URI uri(Value value) {
        if (Scalars.lowerCase(value).startsWith(POOL_PREFIX)) {
            String pool = StringUtils.stripEnd(value.text().substring(POOL_PREFIX.length()), "/");
            return Addresses.url(POOL_PREFIX + declared.pools().resolve(pool, value), value);
        }
        URI uri = Addresses.server(value, List.of("http", "https", "ws", "wss", RouteConfig.POOL_SCHEME));
        if (uri.getRawPath().length() > 1) {
            throw value.fail("a route ignores its URL's path; use the filter PrefixPath or RewritePath");
        }
        return uri;
    }

    private static Map<String, Object> metadata(Value value) {
        Section section = value.section(METADATA.keySet().stream().sorted().toArray(String[]::new));
        Map<String, Object> metadata = new HashMap<>();
        METADATA.forEach((key, reader) -> section.get(key, reader).ifPresent(read -> metadata.put(key, read)));
        return Map.copyOf(metadata);
    }

    /** The framework's timeouts are bare milliseconds. */
    private static long millis(Value value) {
        return StringUtils.isNumeric(value.text())
                ? Quantities.count(value)
                : Quantities.duration(value).toMillis();
    }
}
