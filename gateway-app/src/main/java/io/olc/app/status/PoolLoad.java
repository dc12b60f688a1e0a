package io.olc.app.status;

import io.olc.model.Priority;
import io.olc.pool.Pool;
import io.olc.pool.schedule.PoolScheduler;
import io.olc.pool.schedule.WaitReason;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a pool runs, holds back and has lately served, at one replica or at several together.
 *
 * @param heldBy why the queued calls wait, in words; null if none do
 * @param served in the last minute, in the tokens that the fair queue charges
 * @param tenants those served most, and those with most calls waiting
 */
record PoolLoad(
        int inFlight,
        int queued,
        int queuedBatch,
        int waitingForTurn,
        @Nullable String heldBy,
        long served,
        List<OfTenant> tenants) {
    static final PoolLoad IDLE = new PoolLoad(0, 0, 0, 0, null, 0, List.of());
    private static final int TENANTS_OF_EACH_KIND = 10;
    private static final Comparator<OfTenant> MOST_SERVED =
            Comparator.comparingLong(OfTenant::served).reversed().thenComparing(OfTenant::name);

    record OfTenant(String name, long served, int waiting) {
        private OfTenant plus(OfTenant other) {
            return new OfTenant(name, served + other.served, waiting + other.waiting);
        }
    }

    static PoolLoad of(Pool pool, CallTally minute) {
        PoolScheduler<?> scheduler = pool.scheduler();
        Map<String, OfTenant> tenants = new HashMap<>();
        minute.served()
                .getOrDefault(pool.name(), Map.of())
                .forEach((name, tokens) -> tenants.put(name, new OfTenant(name, tokens, 0)));
        scheduler
                .waitingByTenant()
                .forEach((name, calls) -> tenants.merge(name, new OfTenant(name, 0, calls), OfTenant::plus));
        int batch = scheduler.queued(Priority.BATCH);
        WaitReason heldBy = scheduler.heldBy();
        return new PoolLoad(
                scheduler.inFlight(),
                scheduler.queued(Priority.INTERACTIVE) + scheduler.queued(Priority.STANDARD) + batch,
                batch,
                scheduler.waitingForTurn(),
                heldBy == null ? null : WaitWords.of(heldBy),
                tenants.values().stream().mapToLong(OfTenant::served).sum(),
                foremost(tenants));
    }

    /** The longest queue gives the reason. */
    static PoolLoad sum(List<PoolLoad> parts) {
        return new PoolLoad(
                parts.stream().mapToInt(PoolLoad::inFlight).sum(),
                parts.stream().mapToInt(PoolLoad::queued).sum(),
                parts.stream().mapToInt(PoolLoad::queuedBatch).sum(),
                parts.stream().mapToInt(PoolLoad::waitingForTurn).sum(),
                parts.stream()
                        .sorted(Comparator.comparingInt(PoolLoad::queued).reversed())
                        .map(PoolLoad::heldBy)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null),
                parts.stream().mapToLong(PoolLoad::served).sum(),
                foremost(parts.stream()
                        .flatMap(part -> part.tenants.stream())
                        .collect(Collectors.toMap(OfTenant::name, tenant -> tenant, OfTenant::plus))));
    }

    /** A tenant that waits and gets nothing must not drop off the list. */
    private static List<OfTenant> foremost(Map<String, OfTenant> tenants) {
        return Stream.concat(
                        tenants.values().stream().sorted(MOST_SERVED).limit(TENANTS_OF_EACH_KIND),
                        tenants.values().stream()
                                .filter(tenant -> tenant.waiting > 0)
                                .sorted(Comparator.comparingInt(OfTenant::waiting)
                                        .reversed()
                                        .thenComparing(MOST_SERVED))
                                .limit(TENANTS_OF_EACH_KIND))
                .distinct()
                .sorted(MOST_SERVED)
                .toList();
    }

    int waiting() {
        return queued + waitingForTurn;
    }
}
