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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The totals of all replicas: a Redis hash for each day, whose fields are named {@code TENANT:MODEL:COUNT}. */
public final class RedisUsageTotals implements UsageTotals {
    /** How often its owner is to call {@link #flush}. */
    public static final Duration FLUSH_EVERY = Duration.ofSeconds(1);

    /** In the order of {@link Amounts#counts}. */
    private static final List<String> COUNTS =
            List.of("requests", "refused", "input", "cached", "output", "estimated-input", "estimated-output");

    /** Flushed rows stay while calls of their day may still end, since they bound the models of that day. */
    private static final int DAYS_IN_MEMORY = 2;

    private static final int DAYS_READ_AT_ONCE = 4;

    private final SharedSums sums;
    private final TotalsTable unflushed;
    private final Clock clock;

    public RedisUsageTotals(SharedSums sums, Supplier<ZoneId> zone, Clock clock) {
        this.sums = sums;
        this.unflushed = new TotalsTable(zone, DAYS_IN_MEMORY);
        this.clock = clock;
    }

    @Override
    public void add(UsageRecord record) {
        unflushed.add(record);
    }

    /** Hands over what was added since the last call. Never blocks. */
    public void flush() {
        Map<LocalDate, Map<String, Long>> days = new HashMap<>();
        for (Total total : unflushed.takeChanged(true)) {
            Map<String, Long> deltas = days.computeIfAbsent(total.day(), absent -> new HashMap<>());
            String row = URLEncoder.encode(total.tenant(), UTF_8) + ":" + URLEncoder.encode(total.model(), UTF_8) + ":";
            long[] counts = total.amounts().counts();
            for (int i = 0; i < counts.length; i++) {
                if (counts[i] != 0) {
                    deltas.merge(row + COUNTS.get(i), counts[i], Long::sum);
                }
            }
        }
        days.forEach((day, deltas) -> sums.add(hashOf(day), deltas, Duration.ofDays(KEPT_DAYS)));
    }

    /** Lacks each replica's calls since its last flush. Fails if Redis is away. */
    @Override
    public Mono<List<Total>> read(LocalDate from, LocalDate to) {
        // No zone is more than a day from UTC.
        LocalDate today = LocalDate.ofInstant(Instant.ofEpochMilli(clock.epochMillis()), ZoneOffset.UTC);
        List<LocalDate> days = today.minusDays(KEPT_DAYS + 1)
                .datesUntil(today.plusDays(2))
                .filter(day -> !day.isBefore(from) && !day.isAfter(to))
                .toList();
        return Flux.fromIterable(days)
                .flatMapSequential(
                        day -> sums.read(hashOf(day)).flatMapIterable(fields -> rows(day, fields)), DAYS_READ_AT_ONCE)
                .collectList();
    }

    private static String hashOf(LocalDate day) {
        return "usage:" + day;
    }

    private static List<Total> rows(LocalDate day, Map<String, Long> fields) {
        Map<List<String>, long[]> rows = new HashMap<>();
        fields.forEach((field, sum) -> {
            List<String> parts = Stream.of(field.split(":", -1))
                    .map(part -> URLDecoder.decode(part, UTF_8))
                    .toList();
            rows.computeIfAbsent(parts.subList(0, 2), absent -> new long[Amounts.COUNTS])[
                    COUNTS.indexOf(parts.get(2))] = sum;
        });
        return rows.entrySet().stream()
                .map(row -> Total.of(day, row.getKey().get(0), row.getKey().get(1), row.getValue()))
                .sorted(Total.ORDER)
                .toList();
    }
}
