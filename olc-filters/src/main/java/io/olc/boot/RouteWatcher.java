package io.olc.boot;

import io.olc.decision.RouteRules;
import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import io.olc.model.settings.GatewayConfig;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cloud.gateway.event.RefreshRoutesResultEvent;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.context.ApplicationListener;

/** Follows a host's routes, which come and go: notes the rules that they name, and warns of a rule that matches none. */
final class RouteWatcher implements ApplicationListener<RefreshRoutesResultEvent> {
    private static final Logger log = LoggerFactory.getLogger(RouteWatcher.class);

    private final LiveConfig config;
    private final RouteRules routeRules;
    private Set<String> reported = Set.of();

    RouteWatcher(LiveConfig config, RouteRules routeRules) {
        this.routeRules = routeRules;
        this.config = config;
    }

    @Override
    public void onApplicationEvent(RefreshRoutesResultEvent event) {
        if (event.isSuccess() && event.getSource() instanceof RouteLocator routes) {
            routes.getRoutes().collectList().subscribe(all -> {
                // The file's own routes change with its snapshot.
                Set<String> ofFile =
                        config.get().routes().stream().map(Route::getId).collect(Collectors.toSet());
                routeRules.follow(all.stream()
                        .filter(route -> !ofFile.contains(route.getId()))
                        .toList());
                report(all);
            });
        }
    }

    private synchronized void report(List<Route> all) {
        Set<String> idle = new HashSet<>();
        matches(config.get().config()).forEach((rule, match) -> {
            TextMatcher route = match.get(Tags.ROUTE);
            List<Route> naming = all.stream()
                    .filter(each -> RouteRules.namedBy(List.of(each)).contains(rule))
                    .toList();
            List<String> routes =
                    (naming.isEmpty() ? all : naming).stream().map(Route::getId).toList();
            if (route != null && routes.stream().noneMatch(route::matches)) {
                idle.add(rule);
                if (!reported.contains(rule)) {
                    log.warn("Rule '{}' matches no route, so it limits nothing. The routes are {}", rule, routes);
                }
            }
        });
        reported = idle;
    }

    private static Map<String, Map<String, TextMatcher>> matches(GatewayConfig config) {
        Map<String, Map<String, TextMatcher>> matches = new HashMap<>();
        config.rules().forEach(rule -> matches.put(rule.name(), rule.match()));
        if (config.sessions() != null) {
            matches.put("sessions", config.sessions().match());
        }
        return matches;
    }
}
