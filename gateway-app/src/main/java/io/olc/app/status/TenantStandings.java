package io.olc.app.status;

import io.olc.boot.LiveConfig;
import io.olc.decision.Snapshot;
import io.olc.limit.Counter;
import io.olc.limit.Demand;
import io.olc.limit.Limit;
import io.olc.limit.LimitStore;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.model.Tags;
import io.olc.model.settings.RuleConfig;
import io.olc.model.settings.TenantConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The busiest tenants against their limits. Only those shown are looked up, however many there are. */
final class TenantStandings {
    private static final int SHOWN_TENANTS = 20;
    private static final int SHOWN_LIMITS = 8;
    private static final Demand ANY_CALL = Demand.ofGeneration(1, 1, 1, false, 1, 0);

    record Meter(String rule, String limit, long used, long capacity, boolean perReplica, boolean shadow) {}

    record Standing(
            String name,
            long calls,
            long unserved,
            long tokens,
            @Nullable Long firstTokenMillis,
            List<Meter> limits,
            int moreLimits) {}

    record Found(int matched, List<Standing> tenants) {}

    private final LiveConfig config;
    private final LimitStore store;

    TenantStandings(LiveConfig config, LimitStore store) {
        this.config = config;
        this.store = store;
    }

    Mono<Found> search(String text, CallTally minute) {
        Snapshot snapshot = config.get();
        String wanted = text.toLowerCase(Locale.ROOT);
        List<String> names = Stream.concat(
                        minute.ranked(Counts::calls).stream().map(tenant -> tenant.getKey()),
                        snapshot.config().tenants().stream()
                                .map(TenantConfig::name)
                                .filter(name -> !minute.tenants().containsKey(name)))
                .filter(name -> name.toLowerCase(Locale.ROOT).contains(wanted))
                .toList();
        Set<String> rules = snapshot.config().rules().stream()
                .filter(TenantStandings::knowsOnlyTenants)
                .map(RuleConfig::name)
                .collect(Collectors.toSet());
        return Flux.fromIterable(names)
                .take(SHOWN_TENANTS)
                .flatMapSequential(
                        name -> standing(name, minute.tenants().getOrDefault(name, new Counts()), snapshot, rules))
                .collectList()
                .map(standings -> new Found(names.size(), standings));
    }

    /** Another rule's counters depend on the call, so no one of them is the tenant's. */
    private static boolean knowsOnlyTenants(RuleConfig rule) {
        return Stream.concat(rule.match().keySet().stream(), rule.per().stream())
                .allMatch(Tags.TENANT::equals);
    }

    private Mono<Standing> standing(String name, Counts counts, Snapshot snapshot, Set<String> rules) {
        Tags tags = tag -> tag.equals(Tags.TENANT) ? name : null;
        List<Counter> counters = new ArrayList<>();
        snapshot.rules().matching(tags).forEach(rule -> rule.addCounters(tags, ANY_CALL, counters));
        counters.removeIf(counter -> !rules.contains(counter.limit().owner().rule()));
        List<Counter> shown = counters.stream().limit(SHOWN_LIMITS).toList();
        boolean hasRedis = snapshot.config().redis() != null;
        return Mono.fromFuture(store.peek(shown, Tokens.NONE), true)
                .map(readings -> new Standing(
                        name,
                        counts.calls(),
                        counts.unserved(),
                        counts.tokens(),
                        counts.firstTokens() == 0 ? null : counts.meanFirstTokenMillis(),
                        readings.stream()
                                .map(reading -> meter(reading, hasRedis))
                                .toList(),
                        counters.size() - shown.size()));
    }

    private static Meter meter(Reading reading, boolean hasRedis) {
        Limit limit = reading.limit();
        return new Meter(
                limit.owner().rule(),
                limit.describe(),
                reading.usedWhole(),
                reading.capacity(),
                !(hasRedis && limit.owner().shared()),
                limit.shadow());
    }
}
