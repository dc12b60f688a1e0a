package io.olc.usage;

import java.time.LocalDate;
import java.util.List;
import reactor.core.publisher.Mono;

/** Calls, added up by day, tenant and model. */
public interface UsageTotals {
    int KEPT_DAYS = 400;
    int TENANT_DAYS = 31;

    /** Never blocks. A call with no tenant is left out, as are the gateway's own answers. */
    void add(UsageRecord record);

    /** Never blocks. Stands for the call until its next progress or its record, which must follow, replaces it. */
    void add(Progress progress);

    /** Both days are included. Sorted by day, tenant and model. */
    Mono<List<Total>> read(LocalDate from, LocalDate to);

    /** @param shortDays those of which writes are known to have been lost, in order */
    record Export(List<Total> totals, List<LocalDate> shortDays) {}

    /** As {@link #read}, for a bill. */
    default Mono<Export> export(LocalDate from, LocalDate to) {
        return read(from, to).map(totals -> new Export(totals, List.of()));
    }

    /** One tenant's rows of at most {@link #TENANT_DAYS} recent days. It is not for an event loop. */
    default Mono<Export> export(String tenant, LocalDate from, LocalDate to) {
        return export(from, to)
                .map(all -> new Export(
                        all.totals.stream()
                                .filter(total -> total.tenant().equals(tenant))
                                .toList(),
                        all.shortDays));
    }
}
