package io.olc.decision;

import io.olc.limit.Demand;
import io.olc.llm.Api;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.PoolConfig;
import io.olc.model.settings.RouteConfig;
import io.olc.pool.Pools;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.support.RouteMetadataUtils;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPatternParser;

/** What the gateway reads from any route. */
public final class Routes {
    public static final String DEFAULT_ID = "default";
    public static final URI DEFAULT_URI = URI.create(RouteConfig.POOL_SCHEME + "://by-model");

    private static final int CONNECT_TIMEOUT_MILLIS = 2000;
    private static final Duration NO_TIMEOUT = Duration.ofDays(366);

    private Routes() {}

    /** What a call that is not an inference request reserves. */
    static Demand demand(Route route) {
        long cost = number(route.getMetadata(), RouteConfig.COST, 0);
        return cost > 0 || route.getMetadata().containsKey(RouteConfig.USAGE_HEADER)
                ? Demand.ofInput(cost)
                : Demand.NO_TOKENS;
    }

    static Set<String> unclaimedPaths(GatewayConfig config) {
        return Stream.of(Api.values())
                .flatMap(api -> api.paths().stream())
                .filter(path ->
                        !config.pools().isEmpty() && config.routes().stream().allMatch(route -> rulesOut(route, path)))
                .collect(Collectors.toUnmodifiableSet());
    }

    /** Why the default route may not take a synonym of a path that has its own route, whose filters it would miss. */
    static @Nullable Refusal detour(RequestFacts facts) {
        List<RouteConfig> declared = facts.snapshot().config().routes();
        if (declared.isEmpty() || facts.request() == null || !isDefault(facts.route())) {
            return null;
        }
        String path = facts.head().path();
        String usual = Api.pathTag(path);
        return !usual.equals(path)
                        && declared.stream().anyMatch(route -> rulesOut(route, path) && !rulesOut(route, usual))
                ? Refusal.of(
                        ErrorCode.NOT_FOUND,
                        usual + " has a route of its own here, which does not take " + path + ". Call " + usual
                                + ", or ask an operator to add this path to that route.")
                : null;
    }

    private static boolean rulesOut(RouteConfig route, String path) {
        PathContainer parsed = PathContainer.parsePath(path);
        return route.predicates().stream()
                .filter(predicate -> predicate.name().equals("Path"))
                .anyMatch(predicate -> predicate.args().values().stream()
                        .allMatch(pattern -> isLiteral(pattern)
                                && !PathPatternParser.defaultInstance
                                        .parse(pattern)
                                        .matches(parsed)));
    }

    /** Not an expression, nor a list that the framework has yet to split. */
    private static boolean isLiteral(String pattern) {
        return pattern.startsWith("/") && !pattern.contains(",");
    }

    public static boolean isDefault(Route route) {
        return route.getUri().equals(DEFAULT_URI) && route.getId().equals(DEFAULT_ID);
    }

    public static boolean toPool(Route route) {
        return RouteConfig.POOL_SCHEME.equals(route.getUri().getScheme());
    }

    static Set<String> namedPools(List<Route> declared) {
        return declared.stream()
                .filter(route -> toPool(route) && !isDefault(route))
                .map(route -> route.getUri().getAuthority())
                .collect(Collectors.toUnmodifiableSet());
    }

    /** Those that the route can reach. */
    static Pools pools(Route route, Pools all) {
        if (!toPool(route)) {
            return Pools.NONE;
        }
        return isDefault(route) ? all : all.only(route.getUri().getAuthority());
    }

    /** The route's response timeout takes the place of the pool's wait for a first token. A negative one is none. */
    public static PoolConfig.Timeouts timeouts(Route route, PoolConfig.Timeouts ofPool) {
        if (!route.getMetadata().containsKey(RouteMetadataUtils.RESPONSE_TIMEOUT_ATTR)) {
            return ofPool;
        }
        long millis = number(route.getMetadata(), RouteMetadataUtils.RESPONSE_TIMEOUT_ATTR, -1);
        return new PoolConfig.Timeouts(millis < 0 ? NO_TIMEOUT : Duration.ofMillis(millis), ofPool.idle());
    }

    public static int connectTimeoutMillis(Route route) {
        return (int) number(route.getMetadata(), RouteMetadataUtils.CONNECT_TIMEOUT_ATTR, CONNECT_TIMEOUT_MILLIS);
    }

    /** A host application's routes may give a number as text. */
    static long number(Map<String, Object> metadata, String key, long otherwise) {
        Object value = metadata.get(key);
        if (value == null) {
            return otherwise;
        }
        return value instanceof Number number ? number.longValue() : Long.parseLong(value.toString());
    }
}
