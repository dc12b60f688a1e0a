package io.olc.app.status;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * How the last minute's calls ended, in a form that is small enough to post and that adds up over replicas.
 *
 * @param unserved by the name of a {@link Cause}, since a later version may know more of them
 */
record Outcomes(long calls, Map<String, Unserved> unserved) {
    private static final int NAMED_TENANTS = 3;
    private static final Unserved NONE = new Unserved(0, Map.of());

    /** @param byTenant only of those that had most */
    record Unserved(long calls, Map<String, Long> byTenant) {
        private Unserved plus(Unserved other) {
            Map<String, Long> both = new HashMap<>(byTenant);
            other.byTenant.forEach((tenant, count) -> both.merge(tenant, count, Long::sum));
            return new Unserved(calls + other.calls, both);
        }
    }

    static Outcomes of(CallTally tally) {
        Map<String, Unserved> unserved = new HashMap<>();
        for (Cause cause : Cause.values()) {
            if (tally.all().unserved(cause) > 0) {
                Map<String, Long> byTenant = tally.ranked(counts -> counts.unserved(cause)).stream()
                        .limit(NAMED_TENANTS)
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, tenant -> tenant.getValue().unserved(cause)));
                unserved.put(cause.name(), new Unserved(tally.all().unserved(cause), byTenant));
            }
        }
        return new Outcomes(tally.all().calls(), unserved);
    }

    static Outcomes sum(List<Outcomes> parts) {
        Map<String, Unserved> unserved = new HashMap<>();
        parts.forEach(part -> part.unserved.forEach((cause, more) -> unserved.merge(cause, more, Unserved::plus)));
        return new Outcomes(parts.stream().mapToLong(Outcomes::calls).sum(), unserved);
    }

    long unserved(Cause cause) {
        return unserved.getOrDefault(cause.name(), NONE).calls();
    }

    Optional<Map.Entry<String, Long>> tenantWithMost(Cause cause) {
        return unserved.getOrDefault(cause.name(), NONE).byTenant().entrySet().stream()
                .min(Map.Entry.<String, Long>comparingByValue().reversed().thenComparing(Map.Entry.comparingByKey()));
    }
}
