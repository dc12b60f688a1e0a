package io.olc.app.status;

import io.olc.app.status.tenant.KnownTenants;
import io.olc.app.status.tenant.LimitMeter;
import io.olc.app.status.tenant.TenantLimits;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The busiest tenants against their limits. Only those shown are looked up, however many there are. */
final class TenantStandings {
    private static final int SHOWN_TENANTS = 20;
    private static final int SHOWN_LIMITS = 6;
    private static final int READ_LIMITS = 32;

    /** For the one tenant that a search names. */
    private static final int ALL_LIMITS = 500;

    record Standing(
            String name,
            long calls,
            long unserved,
            long tokens,
            @Nullable Long firstTokenMillis,
            List<LimitMeter> limits,
            int moreLimits) {}

    record Found(int matched, List<Standing> tenants) {}

    private final KnownTenants known;
    private final TenantLimits limits;

    TenantStandings(KnownTenants known, TenantLimits limits) {
        this.known = known;
        this.limits = limits;
    }

    Mono<Found> search(String text, CallTally minute) {
        String wanted = text.toLowerCase(Locale.ROOT);
        List<String> names = Stream.concat(minute.ranked(Counts::calls).stream().map(Map.Entry::getKey), known.names())
                .filter(name -> name.toLowerCase(Locale.ROOT).contains(wanted))
                .distinct()
                .sorted(Comparator.comparing(name -> !name.equalsIgnoreCase(text)))
                .toList();
        return Flux.fromIterable(names)
                .take(SHOWN_TENANTS)
                .flatMapSequential(name -> (names.size() == 1 || name.equalsIgnoreCase(text)
                                ? limits.of(name, ALL_LIMITS, ALL_LIMITS)
                                : limits.of(name, READ_LIMITS, SHOWN_LIMITS))
                        .map(meters -> standing(name, minute.tenants().getOrDefault(name, new Counts()), meters)))
                .collectList()
                .map(standings -> new Found(names.size(), standings));
    }

    private static Standing standing(String name, Counts counts, TenantLimits.Meters meters) {
        return new Standing(
                name,
                counts.calls(),
                counts.unserved(),
                counts.tokens(),
                counts.firstTokens() == 0 ? null : counts.meanFirstTokenMillis(),
                meters.shown(),
                meters.more());
    }
}
