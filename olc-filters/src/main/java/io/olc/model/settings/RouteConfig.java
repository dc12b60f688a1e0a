package io.olc.model.settings;

import java.net.URI;
import java.util.List;
import java.util.Map;

/**
 * A route in Spring Cloud Gateway's syntax.
 *
 * @param uri http, https, ws, wss, or {@code olc://pool}
 * @param metadata the framework's keys, and those named by the constants here: sizes and counts as {@code Long}
 */
public record RouteConfig(
        String id, URI uri, int order, List<Step> predicates, List<Step> filters, Map<String, Object> metadata) {

    public static final String POOL_SCHEME = "olc";
    public static final String MAX_BODY = "max-body";
    public static final String COST = "cost";
    public static final String USAGE_HEADER = "usage-header";

    /** A predicate or a filter, with its arguments as the framework's definitions hold them. */
    public record Step(String name, Map<String, String> args, int line) {}
}
