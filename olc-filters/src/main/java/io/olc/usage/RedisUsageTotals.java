package io.olc.usage;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.limit.redis.SharedSums;
import io.olc.model.Clock;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The totals of all replicas: a Redis hash for each day, whose fields are named {@code TENANT:MODEL:COUNT}. A second one,
 * of {@code TENANT:MODEL:SERVED:COUNT}, says how much of each another model served. The other
 * ledgers have only the first, of {@code TENANT:KIND:NAME:COUNT}.
 */
public final class RedisUsageTotals implements UsageTotals {
    /** How often its owner is to call {@link #tick}. */
    public static final Duration TICK = Duration.ofSeconds(1);

    /** In the order of {@link Amounts#counts}. */
    private static final List<String> COUNTS = List.of(
            "requests",
            "refused",
            "input",
            "cached",
            "output",
            "estimated-input",
            "estimated-output",
            "audio-seconds",
            "spend");

    /**
     * Flushed rows stay while calls of their day may still end, since they bound the models of that day. Two of these days
     * may be ones that a clock had jumped to.
     */
    private static final int DAYS_IN_MEMORY = 4;

    private static final int DAYS_READ_AT_ONCE = 4;

    private static final int TENANTS_DAYS_READ_AT_ONCE = 16;

    private final Ledger ledger;
    private final SharedSums sums;
    private final TotalsTable unflushed;
    private final Clock clock;

    public RedisUsageTotals(SharedSums sums, Supplier<ZoneId> zone, Clock clock) {
        this(Ledger.BILL, sums, zone, clock);
    }

    public RedisUsageTotals(Ledger ledger, SharedSums sums, Supplier<ZoneId> zone, Clock clock) {
        this.ledger = ledger;
        this.sums = sums;
        this.unflushed = new TotalsTable(ledger, zone, DAYS_IN_MEMORY);
        this.clock = clock;
    }

    @Override
    public void add(UsageRecord record) {
        unflushed.add(record);
    }

    /** Goes out at once, as it does to the call's quotas, so that a replica's death leaves the two alike. */
    @Override
    public void add(Progress progress) {
        unflushed.add(progress);
        flush();
    }

    public void tick() {
        flush();
        sums.tick(firstDay(), lastDay());
    }

    // No zone is more than a day from UTC.
    private LocalDate lastDay() {
        return LocalDate.ofInstant(Instant.ofEpochMilli(clock.epochMillis()), ZoneOffset.UTC)
                .plusDays(1);
    }

    private LocalDate firstDay() {
        return lastDay().minusDays(ledger.keptDays + 2L);
    }

    public SharedSums sums() {
        return sums;
    }

    /** Hands over what was added since the last call. Never blocks. */
    private void flush() {
        Map<LocalDate, List<Map<String, Long>>> days = new HashMap<>();
        for (Total total : unflushed.takeChanged(true)) {
            List<Map<String, Long>> hashes =
                    days.computeIfAbsent(total.day(), absent -> List.of(new HashMap<>(), new HashMap<>()));
            String row = part(total.tenant()) + part(total.model());
            boolean bill = ledger == Ledger.BILL;
            addFields(hashes.get(0), bill ? row : row + part(total.servedModel()), total.amounts());
            if (bill && total.servedByAnother()) {
                addFields(hashes.get(1), row + part(total.servedModel()), total.amounts());
            }
        }
        days.forEach(sums::add);
    }

    private static String part(String name) {
        return URLEncoder.encode(name, UTF_8) + ":";
    }

    private static void addFields(Map<String, Long> deltas, String row, Amounts amounts) {
        long[] counts = amounts.counts();
        for (int i = 0; i < counts.length; i++) {
            if (counts[i] != 0) {
                deltas.merge(row + COUNTS.get(i), counts[i], Long::sum);
            }
        }
    }

    /** Lacks each replica's calls since its last flush. Fails if Redis is away. */
    @Override
    public Mono<List<Total>> read(LocalDate from, LocalDate to) {
        return export(from, to).map(Export::totals);
    }

    @Override
    public Mono<Export> export(LocalDate from, LocalDate to) {
        return export(from, to, sums::read, DAYS_READ_AT_ONCE);
    }

    @Override
    public Mono<Export> export(String tenant, LocalDate from, LocalDate to) {
        return export(from, to, day -> sums.read(day, part(tenant)), TENANTS_DAYS_READ_AT_ONCE);
    }

    private Mono<Export> export(
            LocalDate from, LocalDate to, Function<LocalDate, Mono<SharedSums.Day>> read, int atOnce) {
        List<LocalDate> days = firstDay()
                .datesUntil(lastDay().plusDays(1))
                .filter(day -> !day.isBefore(from) && !day.isAfter(to))
                .toList();
        return Flux.fromIterable(days)
                .flatMapSequential(day -> read.apply(day).map(found -> export(day, found)), atOnce)
                .collect(() -> new Export(new ArrayList<>(), new ArrayList<>()), (all, day) -> {
                    all.totals().addAll(day.totals());
                    all.shortDays().addAll(day.shortDays());
                });
    }

    private Export export(LocalDate day, SharedSums.Day found) {
        return new Export(rows(day, found.hashes()), found.mayBeShort() ? List.of(day) : List.of());
    }

    private List<Total> rows(LocalDate day, List<Map<String, Long>> hashes) {
        Map<List<String>, long[]> rows = new HashMap<>();
        Function<List<String>, long[]> zeros = absent -> new long[Amounts.COUNTS];
        for (Map<String, Long> fields : hashes) {
            fields.forEach((field, sum) -> {
                List<String> parts = Stream.of(field.split(":", -1))
                        .map(part -> URLDecoder.decode(part, UTF_8))
                        .toList();
                int count = COUNTS.indexOf(parts.get(parts.size() - 1));
                // A newer replica may keep counts that this one does not know.
                if (count < 0) {
                    return;
                }
                long[] rest = rows.computeIfAbsent(List.of(parts.get(0), parts.get(1), parts.get(1)), zeros);
                if (parts.size() == 3) {
                    rest[count] += sum;
                } else {
                    rest[count] -= ledger == Ledger.BILL ? sum : 0;
                    rows.computeIfAbsent(parts.subList(0, 3), zeros)[count] += sum;
                }
            });
        }
        // A running call's progress is taken out again when it ends, even if Redis has lost it meanwhile.
        rows.values().forEach(counts -> Arrays.setAll(counts, i -> Math.max(0, counts[i])));
        return rows.entrySet().stream()
                .map(row -> Total.of(
                        day,
                        row.getKey().get(0),
                        row.getKey().get(1),
                        row.getKey().get(2),
                        row.getValue()))
                .filter(total -> !total.isZero())
                .sorted(Total.ORDER)
                .toList();
    }
}
