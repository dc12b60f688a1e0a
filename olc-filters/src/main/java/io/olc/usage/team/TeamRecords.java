package io.olc.usage.team;

import io.olc.usage.UsageRecord;
import io.olc.usage.UsageTotals;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is kept for the teams' own view, besides the bill.
 *
 * @param sharedRefusals null without Redis
 */
public record TeamRecords(
        UsageTotals hours,
        UsageTotals names,
        TeamRefusals refusals,
        @Nullable SharedTeamRefusals sharedRefusals) {
    public void add(UsageRecord record) {
        hours.add(record);
        names.add(record);
    }

    /** Newest first. It blocks. */
    List<TeamRefusal> refusalsOf(String tenant, long nowMillis) {
        List<TeamRefusal> all = new ArrayList<>(refusals.of(tenant));
        Collections.reverse(all);
        if (sharedRefusals != null) {
            all.addAll(sharedRefusals.of(tenant));
        }
        Set<String> seen = new HashSet<>();
        all.removeIf(each -> nowMillis - each.millis() > TeamRefusals.KEPT.toMillis() || !seen.add(each.requestId()));
        all.sort(Comparator.comparingLong(TeamRefusal::millis).reversed());
        return all;
    }
}
