package io.olc.decision;

import io.olc.model.RefusedException;
import io.olc.model.settings.AliasConfig;
import io.olc.pool.Aliases;
import io.olc.pool.Pool;
import io.olc.pool.Pools;
import io.olc.usage.CallMetrics;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where an inference call goes.
 *
 * @param model as the backend knows it
 * @param pool null on a route to a URL, until the URL is known
 * @param fallback where it goes if this pool is down or sheds it
 */
public record Target(
        String model, @Nullable Pool pool, @Nullable Target fallback) {

    /** @throws RefusedException if no pool serves either the drawn model or the fallback */
    static Target ofAlias(AliasConfig alias, long lot, Pools pools) {
        Target fallback = alias.fallback() == null ? null : served(alias.fallback(), pools);
        String model = Aliases.draw(alias, lot);
        Target drawn = served(model, pools);
        return fallback != null
                        && (drawn == null || Objects.requireNonNull(drawn.pool).isDown())
                ? fallback
                : new Target(model, pools.serving(model), fallback);
    }

    private static @Nullable Target served(String model, Pools pools) {
        try {
            return new Target(model, pools.serving(model), null);
        } catch (RefusedException unserved) {
            return null;
        }
    }

    /** Whether the file or a backend named the model, so that such names are few. */
    boolean known() {
        return pool != null && pool.models().containsKey(model);
    }

    /** A name for the model from a bounded set. */
    public String boundedName() {
        return known() ? model : CallMetrics.OTHER;
    }

    /** Whether the pool has listed its models, and not this one. */
    boolean unlisted() {
        return pool != null && !pool.models().isEmpty() && !known();
    }
}
