package io.olc.app.status.tenant;

import static java.util.Objects.requireNonNull;

import io.olc.boot.LiveConfig;
import io.olc.boot.Stores;
import io.olc.decision.ReachableCounters;
import io.olc.decision.Snapshot;
import io.olc.limit.Counter;
import io.olc.limit.Limit;
import io.olc.limit.LimitStore;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.model.Tags;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import reactor.core.publisher.Mono;

/** Reads the counters that a tenant's calls could meet. */
public final class TenantLimits {
    private static final Comparator<Map.Entry<Counter, ReachableCounters.Use>> WHOLE_TENANTS_FIRST =
            Comparator.comparing(counter -> !counter.getValue().per().isEmpty());

    /** Rates keep their order, since they would change places every second. */
    private static final Comparator<Reading> FULLEST_QUOTAS_FIRST = Comparator.comparingDouble(
            reading -> reading.limit().kind() == Limit.Kind.QUOTA ? -reading.spentRatio() : 1);

    /** @param more how many were left out */
    public record Meters(List<LimitMeter> shown, int more) {}

    private final LiveConfig config;
    private final KnownTenants tenants;
    private final LimitStore store;
    private final Stores stores;

    public TenantLimits(LiveConfig config, KnownTenants tenants, LimitStore store, Stores stores) {
        this.config = config;
        this.tenants = tenants;
        this.store = store;
        this.stores = stores;
    }

    public Mono<Meters> of(String tenant, int mostRead, int mostShown) {
        Snapshot snapshot = config.get();
        ReachableCounters reachable = new ReachableCounters(snapshot);
        reachable.addTenant(tenant, tenants.models(tenant), () -> tenants.keyIds(tenant));
        Map<Counter, ReachableCounters.Use> uses = reachable.found();
        List<Counter> read = uses.entrySet().stream()
                .sorted(WHOLE_TENANTS_FIRST)
                .limit(mostRead)
                .map(Map.Entry::getKey)
                .toList();
        return Mono.fromFuture(store.peek(read, Tokens.NONE), true).map(readings -> {
            List<LimitMeter> shown = IntStream.range(0, read.size())
                    .boxed()
                    .sorted(Comparator.comparing(readings::get, FULLEST_QUOTAS_FIRST))
                    .limit(mostShown)
                    .map(i -> meter(snapshot, readings.get(i), requireNonNull(uses.get(read.get(i)))))
                    .toList();
            return new Meters(shown, uses.size() - shown.size());
        });
    }

    private LimitMeter meter(Snapshot snapshot, Reading reading, ReachableCounters.Use use) {
        Limit limit = reading.limit();
        List<String> notes = new ArrayList<>();
        use.per().forEach((tag, value) -> notes.add(tag + " " + value));
        if (!use.unlisted().isEmpty()) {
            notes.add("for each " + String.join(" and ", use.unlisted()));
        }
        List<String> narrowing = requireNonNull(
                        snapshot.rules().named(limit.owner().rule()))
                .matchedBy()
                .stream()
                .filter(tag -> !tag.equals(Tags.TENANT) && !use.per().containsKey(tag))
                .toList();
        if (!narrowing.isEmpty()) {
            notes.add("only calls that match its " + String.join(" and ", narrowing));
        }
        if (use.shared()) {
            notes.add("shared with other tenants");
        }
        if (limit.shadow()) {
            notes.add("shadow: not enforced");
        }
        if (stores.sharing() != null && !limit.owner().shared()) {
            notes.add("at this replica");
        } else if (stores.degraded()) {
            notes.add("this replica's guess, since Redis is away");
        }
        return new LimitMeter(
                limit.owner().rule(),
                limit.describe(),
                limit.currency(),
                notes,
                use.unlisted().isEmpty() ? LimitMeter.figures(reading) : null);
    }
}
