package io.olc.pool;

import io.olc.adaptive.Signals;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.Mode;
import io.olc.model.settings.PoolConfig;
import io.olc.model.settings.PoolSignal;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The pools of one configuration, and which of them serves a model. */
public final class Pools implements Signals {
    public static final Pools NONE = new Pools(Map.of(), new Succession());

    /** Ollama lists a model with this tag, and its callers leave it out. */
    private static final String IMPLIED_TAG = ":latest";

    private final Map<String, Pool> byName;

    private final Succession succession;

    private Pools(Map<String, Pool> byName, Succession succession) {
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
        return new Pools(next, carried);
    }

    /** Moves the queues, also those of pools that a reload has removed. */
    public void tick() {
        succession.pools().forEach(pool -> pool.scheduler().tick());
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
        return pool == null ? NONE : new Pools(Map.of(name, pool), succession);
    }

    /** What a call that names no model gets, if only one is served. */
    public @Nullable String soleModel() {
        Set<String> served =
                all().stream().flatMap(pool -> pool.models().keySet().stream()).collect(Collectors.toSet());
        return served.size() == 1 ? served.iterator().next() : null;
    }

    /**
     * A pool that the file gives the model to comes before one that listed it.
     *
     * @throws io.olc.model.RefusedException if none serves it
     */
    public Pool serving(String model) {
        Pool listing = null;
        boolean anyUnheard = false;
        for (Pool pool : all()) {
            boolean learns = pool.config().models().isEmpty();
            if (pool.models().containsKey(model) && !learns) {
                return pool;
            }
            if (learns
                    && listing == null
                    && (byName.size() == 1 || pool.models().containsKey(model))) {
                listing = pool;
            }
            anyUnheard |= pool.models().isEmpty();
        }
        Pool found = listing == null ? listingWithImpliedTag(model) : listing;
        if (found != null) {
            return found;
        }
        throw (anyUnheard
                        ? Refusal.of(
                                ErrorCode.UNAVAILABLE,
                                "No pool is known to serve the model '" + model
                                        + "', and one has yet to list its models.")
                        : notServed(model))
                .toException();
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
