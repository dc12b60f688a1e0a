package io.olc.decision;

import io.olc.model.RefusedException;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.pool.Pools;
import io.olc.usage.CallMetrics;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where an inference call goes.
 *
 * @param model as the backend knows it
 * @param pool null on a route to a URL, until the URL is known
 * @param fallback where it goes if this pool is down, sheds it or refuses it
 * @param mark of the endpoint that keeps the response which the call continues
 * @param skipped the pools that would have come first, had they been up
 */
public record Target(
        String model,
        @Nullable Pool pool,
        @Nullable Target fallback,
        @Nullable String mark,
        List<Pool> skipped) {

    public Target(String model, @Nullable Pool pool) {
        this(model, pool, null, null, List.of());
    }

    /**
     * The pools that can serve the model now, each the fallback of the one before, and then those of the spare model. If
     * none can, the call waits at the first pool of the last model that has a server.
     *
     * @throws RefusedException if no pool serves either model
     */
    static Target of(String model, @Nullable String spare, Pools pools) {
        List<Target> choices = choices(model, pools);
        List<Target> spares = spare == null ? List.of() : choices(spare, pools);
        if (choices.size() == 1 && spares.isEmpty()) {
            return choices.get(0);
        }
        if (choices.isEmpty() && spares.isEmpty()) {
            throw pools.noneServes(model).toException();
        }
        boolean spareMayWork = !spares.isEmpty()
                && Objects.requireNonNull(spares.get(0).pool).endpoints().stream()
                        .anyMatch(Endpoint::open);
        Target lastResort = (choices.isEmpty() || spareMayWork ? spares : choices).get(0);
        choices.addAll(spares);
        List<Target> up = choices.stream()
                .filter(choice -> Objects.requireNonNull(choice.pool).canServe(choice.model))
                .toList();
        Target first = up.isEmpty() ? lastResort : up.get(0);
        Target rest = null;
        for (int i = up.size() - 1; i > 0; i--) {
            rest = new Target(up.get(i).model, up.get(i).pool, rest, null, List.of());
        }
        List<Pool> skipped = choices.subList(0, choices.indexOf(first)).stream()
                .map(choice -> Objects.requireNonNull(choice.pool))
                .toList();
        return new Target(first.model, first.pool, rest, null, skipped);
    }

    /** The endpoint with this mark, for the first of the models that it has. Null if it has none, or has gone. */
    static @Nullable Target at(String mark, List<String> models, Pools pools) {
        for (String model : models) {
            for (Pool pool : pools.serving(model)) {
                Endpoint keeper = pool.marked(mark);
                if (keeper != null && pool.has(keeper, model)) {
                    return new Target(model, pool, null, mark, List.of());
                }
            }
        }
        return null;
    }

    private static List<Target> choices(String model, Pools pools) {
        List<Target> choices = new ArrayList<>(1);
        pools.serving(model).forEach(pool -> choices.add(new Target(model, pool)));
        return choices;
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
