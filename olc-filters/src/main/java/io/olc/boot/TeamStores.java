package io.olc.boot;

import io.olc.limit.ClockWatch;
import io.olc.limit.redis.SharedSums;
import io.olc.model.Clock;
import io.olc.redis.RedisLink;
import io.olc.state.Durable;
import io.olc.usage.Ledger;
import io.olc.usage.LocalUsageTotals;
import io.olc.usage.RedisUsageTotals;
import io.olc.usage.UsageTotals;
import io.olc.usage.team.SharedTeamRefusals;
import io.olc.usage.team.TeamRecords;
import io.olc.usage.team.TeamRefusals;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps the {@link TeamRecords} in Redis if there is one, and else in {@code state-dir}. */
final class TeamStores {
    /** Less often than the bill, since these have several times its rows. */
    private static final Duration SHARE_EVERY = Duration.ofSeconds(2);

    private final Map<String, Durable> durables = new HashMap<>();
    private final List<RedisUsageTotals> shared = new ArrayList<>();
    private final TeamRecords records;

    TeamStores(@Nullable RedisLink link, ClockWatch clockWatch, Supplier<ZoneId> zone, Clock clock) {
        Function<Ledger, UsageTotals> open = ledger -> {
            if (link == null) {
                var totals = new LocalUsageTotals(ledger, zone);
                durables.put(ledger.storedAs, totals);
                return totals;
            }
            var totals = new RedisUsageTotals(
                    ledger, new SharedSums(ledger.storedAs, ledger.keptDays, link, clockWatch), zone, clock);
            shared.add(totals);
            return totals;
        };
        TeamRefusals refusals = new TeamRefusals();
        if (link == null) {
            durables.put("refusals", refusals);
        }
        records = new TeamRecords(
                open.apply(Ledger.HOURS),
                open.apply(Ledger.NAMES),
                refusals,
                link == null ? null : new SharedTeamRefusals(refusals, link));
    }

    TeamRecords records() {
        return records;
    }

    Map<String, Durable> durables() {
        return durables;
    }

    void start(BackgroundTasks tasks) {
        SharedTeamRefusals refusals = records.sharedRefusals();
        if (refusals != null) {
            tasks.every(SHARE_EVERY, "team-usage", () -> {
                shared.forEach(RedisUsageTotals::tick);
                refusals.send().block();
            });
        }
    }

    void flush(RedisStores sharing, RedisUsageTotals bill) {
        sharing.flush(Stream.concat(Stream.of(bill), shared.stream()).toList());
        Objects.requireNonNull(records.sharedRefusals())
                .send()
                .take(Duration.ofSeconds(1))
                .block();
    }
}
