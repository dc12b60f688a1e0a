package io.olc.usage;

import java.time.LocalDate;
import java.util.List;
import reactor.core.publisher.Mono;

/** Finished calls, added up by day, tenant and model. */
public interface UsageTotals {
    int KEPT_DAYS = 400;

    /** Never blocks. A call with no tenant is left out. */
    void add(UsageRecord record);

    /** Both days are included. Sorted by day, tenant and model. */
    Mono<List<Total>> read(LocalDate from, LocalDate to);
}
