package io.olc.usage;

import java.time.LocalDate;
import java.util.List;
import reactor.core.publisher.Mono;

/** Calls, added up by day, tenant and model. */
public interface UsageTotals {
    int KEPT_DAYS = 400;

    /** Never blocks. A call with no tenant is left out, as are the gateway's own answers. */
    void add(UsageRecord record);

    /** Never blocks. Stands for the call until its next progress or its record, which must follow, replaces it. */
    void add(Progress progress);

    /** Both days are included. Sorted by day, tenant and model. */
    Mono<List<Total>> read(LocalDate from, LocalDate to);
}
