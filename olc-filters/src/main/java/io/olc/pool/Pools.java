package io.olc.pool;

import io.olc.adaptive.Signals;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.Mode;
import io.olc.model.settings.PoolConfig;
import io.olc.model.settings.PoolSignal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The pools of one configuration, and which of them serves a model. */
public final class Pools implements Signals {
    public static final Pools NONE = new Pools(Map.of(), Set.of(), new Succession());

    /** Ollama lists a model with this tag, and its callers leave it out. */
    static final String IMPLIED_TAG = ":latest";

    private final Map<String, Pool> byName;

    /** The names of those that declared routes lead to. */
    private final Set<String> routed;

    private final Succession succession;

    private Pools(Map<String, Pool> byName, Set<String> routed, Succession succession) {
        this.routed = routed;
        this.succession = succession;
        this.byName = byName;
    }

    /** The next configuration's pools. Those that keep their names are the same objects, reconfigured. */
    public Pools reconfigure(List<PoolConfig> configs, Mode mode, Discovery discovery, Clock clock) {
        // NONE is shared by every gateway in the JVM.
        Succession carried = equals(NONE) ? new Succession() : succession;
        carried.expect(configs.stream()
                .flatMap(config -> config.endpoints().stream()
                        .flatMap(discovery::places)
                        .map(place -> new Succession.Listing(config.name(), place.uri())))
                .collect(Collectors.toSet()));
        Map<String, Pool> next = new LinkedHashMap<>();
        for (PoolConfig config : configs) {
            Pool pool = byName.get(config.name());
            if (pool == null) {
                pool = new Pool(config, mode, carried, clock);
                carried.add(pool);
            } else {
                pool.configure(config, mode);
            }
            pool.follow(discovery);
            next.put(config.name(), pool);
        }
        return new Pools(next, Set.of(), carried);
    }

    /** The same pools, of which declared routes lead to these. */
    public Pools withRouted(Set<String> names) {
        return new Pools(byName, names, succession);
    }

    /** Moves the queues, also those of pools that a reload has removed. */
    public void tick() {
        succession.pools().forEach(pool -> pool.scheduler().tick());
    }

    /** The endpoints with these URLs get no new calls, and all others do. */
    public void drain(Set<String> urls) {
        succession.drain(urls);
        succession.pools().forEach(Pool::followDrains);
    }

    /** By name, with those that a reload has removed while they are still in use. */
    public Map<String, Pool> withDraining() {
        Map<String, Pool> pools = new LinkedHashMap<>(byName);
        succession.pools().stream()
                .filter(pool ->
                        !byName.containsKey(pool.name()) && pool.scheduler().inUse())
                .forEach(pool -> pools.putIfAbsent(pool.name(), pool));
        return pools;
    }

    public Collection<Pool> all() {
        return byName.values();
    }

    public @Nullable Pool named(String name) {
        return byName.get(name);
    }

    @Override
    public double read(PoolSignal signal) {
        Pool pool = byName.get(signal.pool());
        return pool == null ? Double.NaN : pool.signal(signal.kind());
    }

    /** For a route that names its pool. */
    public Pools only(String name) {
        Pool pool = byName.get(name);
        return pool == null ? NONE : new Pools(Map.of(name, pool), routed, succession);
    }

    /** What a call that names no model gets, if only one is served. */
    public @Nullable String soleModel() {
        Set<String> served =
                all().stream().flatMap(pool -> pool.models().keySet().stream()).collect(Collectors.toSet());
        return served.size() == 1 ? served.iterator().next() : null;
    }

    /**
     * In the file's order: the pools that the file gives the model to, or else those that listed it. A route's pool that
     * only listed it backs up no other, since those calls would miss the route's filters and rules.
     */
    public List<Pool> serving(String model) {
        List<Pool> found = new ArrayList<>(1);
        boolean named = false;
        for (Pool pool : all()) {
            boolean names = !pool.config().models().isEmpty();
            if (pool.models().containsKey(model) || (!names && byName.size() == 1)) {
                if (names && !named) {
                    found.clear();
                    named = true;
                }
                if (names == named && (names || found.isEmpty() || !routed.contains(pool.name()))) {
                    found.add(pool);
                }
            }
        }
        Pool implied = found.isEmpty() ? listingWithImpliedTag(model) : null;
        return implied == null ? found : List.of(implied);
    }

    /** For a model that none is {@link #serving}. */
    public Refusal noneServes(String model) {
        return all().stream().anyMatch(pool -> pool.models().isEmpty())
                ? Refusal.of(
                        ErrorCode.UNAVAILABLE,
                        "No pool is known to serve the model '" + model + "', and one has yet to list its models.")
                : notServed(model);
    }

    /** Whether the file allows for more than one server. */
    public boolean hasSeveralServers() {
        return byName.size() > 1
                || all().stream()
                        .map(pool -> pool.config().endpoints())
                        .anyMatch(entries -> entries.size() > 1
                                || entries.stream()
                                        .anyMatch(entry -> entry.toString().startsWith(PoolConfig.DNS_PREFIX)));
    }

    private @Nullable Pool listingWithImpliedTag(String model) {
        String tagged = model + IMPLIED_TAG;
        return all().stream()
                .filter(pool ->
                        pool.config().models().isEmpty() && pool.models().containsKey(tagged))
                .findFirst()
                .orElse(null);
    }

    public Refusal notServed(String model) {
        String cause = listingWithImpliedTag(model) == null
                ? "is not served here. GET /v1/models lists those that are."
                : "must be named in full here: '" + model + IMPLIED_TAG + "'.";
        return Refusal.of(ErrorCode.MODEL_NOT_FOUND, "The model '" + model + "' " + cause);
    }
}
