package io.olc.decision;

import io.olc.limit.Counter;
import io.olc.limit.Demand;
import io.olc.llm.Api;
import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import io.olc.rule.Rule;
import io.olc.session.SessionKey;
import io.olc.session.Sessions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The counters that someone's calls could meet, found by imagining those calls. It takes nothing. Not thread-safe. */
public final class ReachableCounters {
    private static final int MAX_COUNTERS_OF_A_RULE = 1000;

    /**
     * @param shared whether other tenants may count on it too
     * @param models the names by which imagined calls met it
     * @param per the values that tell it from its rule's other counters, besides the tenant
     * @param unlisted tags whose values are not known, so that it only stands for its rule's counters
     */
    public record Use(boolean shared, Set<String> models, Map<String, String> per, List<String> unlisted) {}

    /** The tags of a call that the caller could make. */
    private record Imagined(Tags own, String served, String named, String path, boolean stream) implements Tags {
        @Override
        public @Nullable String get(String name) {
            return switch (name) {
                case MODEL -> served;
                case PATH -> path;
                case METHOD -> "POST";
                case STREAM -> String.valueOf(stream);
                default -> own.get(name);
            };
        }

        @Override
        public @Nullable String alias() {
            return named.equals(served) ? null : named;
        }
    }

    private final Map<Counter, Use> uses = new LinkedHashMap<>();
    private final Snapshot snapshot;

    public ReachableCounters(Snapshot snapshot) {
        this.snapshot = snapshot;
    }

    /** In the order in which they were met, with those of shadow rules. */
    public Map<Counter, Use> found() {
        return uses;
    }

    /** The names that pools and aliases give, as far as they are allowed. */
    public Stream<String> models(TextMatcher allowed) {
        return Stream.concat(
                        snapshot.pools().all().stream().flatMap(pool -> pool.models().keySet().stream()),
                        snapshot.aliases().exactNames().stream())
                .filter(allowed::matches)
                .distinct();
    }

    /** Adds what one caller would meet on a model and a path, in its session if it has one. */
    public void addCaller(RequestTags own, String model, String path, Function<Tags, List<Rule>> matching) {
        calls(own, model, path).forEach(tags -> {
            matching.apply(tags).forEach(rule -> add(rule, tags, model, List.of()));
            Sessions sessions = snapshot.sessions();
            SessionKey session = SessionIds.find(own, tags);
            if (sessions != null && session != null) {
                List<Counter> counters = new ArrayList<>();
                sessions.addCounters(session, counters);
                add(counters, model, () -> new Use(false, new LinkedHashSet<>(), Map.of(), List.of()));
            }
        });
    }

    /** Adds what any call of a tenant could meet, whatever else a rule asks of the call. */
    public void addTenant(String tenant, TextMatcher allowed, Supplier<List<String>> keyIds) {
        for (Rule rule : snapshot.rules().all()) {
            if (!rule.accepts(Tags.TENANT, tenant)) {
                continue;
            }
            List<Map<String, String>> accounts = List.of(Map.of(Tags.TENANT, tenant));
            List<String> unlisted = new ArrayList<>();
            for (String tag : rule.countedBy()) {
                List<String> values = tag.equals(Tags.TENANT) ? List.of(tenant) : values(rule, tag, allowed, keyIds);
                if (values.isEmpty()) {
                    unlisted.add(tag);
                } else {
                    accounts = eachWith(accounts, tag, values);
                }
            }
            accounts.stream()
                    .limit(unlisted.isEmpty() ? accounts.size() : 1)
                    .forEach(tags -> add(rule, tags::get, "", unlisted));
        }
    }

    private static List<Map<String, String>> eachWith(
            List<Map<String, String>> accounts, String tag, List<String> values) {
        return accounts.stream()
                .flatMap(account -> values.stream().map(value -> {
                    Map<String, String> longer = new HashMap<>(account);
                    longer.put(tag, value);
                    return longer;
                }))
                .limit(MAX_COUNTERS_OF_A_RULE)
                .toList();
    }

    /** Those that the rule takes. None are known of a tag that callers fill as they like. */
    private List<String> values(Rule rule, String tag, TextMatcher allowed, Supplier<List<String>> keyIds) {
        if (tag.equals(Tags.MODEL)) {
            return models(allowed)
                    .flatMap(model -> calls(none -> null, model, ""))
                    .filter(rule::acceptsModelOf)
                    .map(Imagined::served)
                    .distinct()
                    .toList();
        }
        Stream<String> known = switch (tag) {
            case Tags.KEY -> keyIds.get().stream();
            case Tags.PATH -> Stream.of(Api.values()).map(api -> Api.pathTag(api.path()));
            case Tags.ROUTE ->
                Stream.concat(
                        Stream.of(Routes.DEFAULT_ID), snapshot.routes().stream().map(route -> route.getId()));
            case Tags.METHOD -> Stream.of("POST", "GET", "DELETE");
            case Tags.STREAM -> Stream.of("false", "true");
            default -> Stream.empty();
        };
        return known.filter(value -> rule.accepts(tag, value)).distinct().toList();
    }

    private Stream<Imagined> calls(Tags own, String model, String path) {
        return snapshot.aliases().servedBy(model, snapshot.pools()).stream()
                .flatMap(
                        served -> Stream.of(false, true).map(stream -> new Imagined(own, served, model, path, stream)));
    }

    private void add(Rule rule, Tags tags, String model, List<String> unlisted) {
        List<Counter> counters = new ArrayList<>();
        rule.addCounters(tags, Demand.ANY, counters);
        Map<String, String> per = new TreeMap<>();
        rule.countedBy().stream()
                .filter(tag -> unlisted.isEmpty() && !tag.equals(Tags.TENANT))
                .forEach(tag -> per.computeIfAbsent(tag, tags::get));
        boolean shared = !rule.countsOneTenant() && !snapshot.tenants().open();
        add(counters, model, () -> new Use(shared, new LinkedHashSet<>(), per, unlisted));
    }

    private void add(List<Counter> counters, String model, Supplier<Use> first) {
        for (Counter counter : counters) {
            Use use = uses.computeIfAbsent(counter, absent -> first.get());
            if (!model.isEmpty()) {
                use.models.add(model);
            }
        }
    }
}
