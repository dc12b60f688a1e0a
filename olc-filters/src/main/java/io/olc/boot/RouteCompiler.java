package io.olc.boot;

import io.olc.config.ConfigException;
import io.olc.config.Problem;
import io.olc.config.yaml.Spelling;
import io.olc.decision.RouteRules;
import io.olc.filter.DefaultRoute;
import io.olc.filter.OlcGatewayFilterFactory;
import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.RouteConfig;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.filter.FilterDefinition;
import org.springframework.cloud.gateway.filter.factory.GatewayFilterFactory;
import org.springframework.cloud.gateway.handler.predicate.PredicateDefinition;
import org.springframework.cloud.gateway.handler.predicate.RoutePredicateFactory;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.cloud.gateway.route.RouteDefinitionRouteLocator;
import org.springframework.cloud.gateway.support.ConfigurationService;
import org.springframework.context.annotation.Import;
import org.springframework.core.NestedExceptionUtils;
import reactor.core.publisher.Flux;

/** Has the framework build the file's routes, and turns its complaints into errors with a line. */
@SuppressWarnings("rawtypes") // as the framework declares its factories
@Import(OlcGatewayFilterFactory.class)
public final class RouteCompiler {
    private final List<String> predicateNames;
    private final List<String> filterNames;
    private final RouteDefinitionRouteLocator framework;
    private RouteDefinition next = new RouteDefinition();

    public RouteCompiler(
            List<RoutePredicateFactory> predicates,
            List<GatewayFilterFactory> filters,
            GatewayProperties properties,
            ConfigurationService binder) {
        predicateNames = predicates.stream().map(RoutePredicateFactory::name).toList();
        filterNames = filters.stream().map(GatewayFilterFactory::name).toList();
        framework = new RouteDefinitionRouteLocator(() -> Flux.just(next), predicates, filters, properties, binder);
    }

    /** The declared routes, then the default one. */
    public synchronized List<Route> compile(GatewayConfig config) {
        List<Route> routes = new ArrayList<>();
        List<Problem> problems = new ArrayList<>();
        for (RouteConfig route : config.routes()) {
            int before = problems.size();
            // One at a time, since the framework stops at the first fault and does not say where it is.
            for (RouteConfig.Step step : route.predicates()) {
                check(
                        config,
                        step,
                        "predicate",
                        predicateNames,
                        problems,
                        () -> build(route, List.of(step), List.of()));
            }
            for (RouteConfig.Step step : route.filters()) {
                check(config, step, "filter", filterNames, problems, () -> build(route, List.of(), List.of(step)));
                if (problems.size() == before) {
                    checkRule(config, build(route, List.of(), List.of(step)), step, problems);
                }
            }
            if (problems.size() == before) {
                routes.add(build(route, route.predicates(), route.filters()));
            }
        }
        if (!problems.isEmpty()) {
            throw new ConfigException(problems);
        }
        if (!config.pools().isEmpty()) {
            routes.add(DefaultRoute.ROUTE);
        }
        return routes;
    }

    private static void checkRule(GatewayConfig config, Route withStep, RouteConfig.Step step, List<Problem> problems) {
        for (String name : RouteRules.namedBy(List.of(withStep))) {
            if (config.rules().stream()
                    .filter(rule -> rule.name().equals(name))
                    .noneMatch(rule -> rule.match()
                            .getOrDefault(Tags.ROUTE, TextMatcher.of("*"))
                            .matches(withStep.getId()))) {
                problems.add(new Problem(
                        config.source(),
                        step.line(),
                        "the filter Olc names no rule of this file that can match this route"));
            }
        }
    }

    private static void check(
            GatewayConfig config,
            RouteConfig.Step step,
            String kind,
            Collection<String> known,
            List<Problem> problems,
            Runnable build) {
        String fault;
        if (known.contains(step.name())) {
            try {
                build.run();
                return;
            } catch (RuntimeException e) {
                // The framework's message may quote an argument, which may have come from a secret.
                fault = "the arguments of " + kind + " " + step.name() + " are not valid ("
                        + NestedExceptionUtils.getMostSpecificCause(e)
                                .getClass()
                                .getSimpleName()
                        + "); see Spring Cloud Gateway's reference";
            }
        } else {
            fault = "\"" + step.name() + "\" is not a " + kind
                    + Spelling.nearest(step.name(), known)
                            .map(name -> "; did you mean \"" + name + "\"?")
                            .orElse("");
        }
        problems.add(new Problem(config.source(), step.line(), fault));
    }

    private Route build(RouteConfig route, List<RouteConfig.Step> predicates, List<RouteConfig.Step> filters) {
        next = new RouteDefinition();
        next.setId(route.id());
        next.setUri(route.uri());
        next.setOrder(route.order());
        next.setMetadata(new LinkedHashMap<>(route.metadata()));
        for (RouteConfig.Step step : predicates) {
            PredicateDefinition predicate = new PredicateDefinition();
            predicate.setName(step.name());
            predicate.setArgs(new LinkedHashMap<>(step.args()));
            next.getPredicates().add(predicate);
        }
        for (RouteConfig.Step step : filters) {
            FilterDefinition filter = new FilterDefinition();
            filter.setName(step.name());
            filter.setArgs(new LinkedHashMap<>(step.args()));
            next.getFilters().add(filter);
        }
        return framework.getRoutes().single().blockOptional().orElseThrow();
    }
}
