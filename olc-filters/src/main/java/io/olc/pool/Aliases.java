package io.olc.pool;

import io.olc.model.TextMatcher;
import io.olc.model.settings.AliasConfig;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Other names for models. */
public final class Aliases {
    private final Map<String, AliasConfig> exact = new LinkedHashMap<>();
    private final Map<TextMatcher, AliasConfig> globs = new LinkedHashMap<>();

    public Aliases(List<AliasConfig> aliases) {
        for (AliasConfig alias : aliases) {
            TextMatcher name = TextMatcher.of(alias.name());
            if (name instanceof TextMatcher.Exact) {
                exact.put(alias.name(), alias);
            } else {
                globs.put(name, alias);
            }
        }
    }

    public Set<String> exactNames() {
        return exact.keySet();
    }

    /** An exact alias comes first, then a model that a pool serves by that name, then the first glob. */
    public @Nullable AliasConfig find(String model, Pools pools) {
        AliasConfig found = exact.get(model);
        if (found != null
                || globs.isEmpty()
                || pools.all().stream().anyMatch(pool -> pool.models().containsKey(model))) {
            return found;
        }
        for (Map.Entry<TextMatcher, AliasConfig> glob : globs.entrySet()) {
            if (glob.getKey().matches(model)) {
                return glob.getValue();
            }
        }
        return null;
    }

    /** The models that take the calls to this name, short of a fallback. */
    public Set<String> servedBy(String name, Pools pools) {
        AliasConfig alias = find(name, pools);
        return alias == null ? Set.of(name) : alias.split().keySet();
    }

    /** One of the alias's models, by weight. The same lot draws the same model. */
    public static String draw(AliasConfig alias, long lot) {
        long total = alias.split().values().stream().mapToLong(Long::longValue).sum();
        long at = Math.floorMod(lot, total);
        for (Map.Entry<String, Long> share : alias.split().entrySet()) {
            at -= share.getValue();
            if (at < 0) {
                return share.getKey();
            }
        }
        throw new IllegalStateException("the weights of " + alias.name() + " do not add up");
    }
}
