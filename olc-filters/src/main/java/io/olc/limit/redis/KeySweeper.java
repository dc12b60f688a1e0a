package io.olc.limit.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.api.reactive.RedisReactiveCommands;
import io.olc.limit.ClockWatch;
import io.olc.limit.QuotaCalendar;
import io.olc.model.settings.Reset;
import io.olc.redis.RedisLink;
import io.olc.redis.Script;
import java.net.URLDecoder;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Stands in for the expiry of quotas and totals, which may have none: Redis would be free to evict them, and a jump of its
 * clock would end them. Removes those that are over, and takes off the expiry that version 0.1.0 sets.
 */
public final class KeySweeper {
    private static final Logger log = LoggerFactory.getLogger(KeySweeper.class);

    private static final Duration SWEEP_EVERY = Duration.ofMinutes(5);
    private static final Duration RETRY_AFTER = Duration.ofSeconds(10);
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    /** A page takes Redis about a millisecond, so a sweep takes about a twentieth of its time. */
    private static final int KEYS_PER_PAGE = 500;

    private static final Duration PAUSE = Duration.ofMillis(20);

    /** After so many sweeps that found no expiry, the last old replica has drained. */
    private static final int SWEEPS_TO_END_A_ROLLOUT = 3;

    private static final Pattern QUOTA = Pattern.compile("}:(?:leased-)?quota:[^:]*:(hour|day|week|month):.*:([^:]+)$");
    private static final Pattern TOTALS = Pattern.compile("}:(usage[a-z-]*?)(?:-served|-writers)?:([^:]+)$");

    private final Script eachKey = Script.of("each-key.lua");
    private final RedisLink link;
    private final ClockWatch clockWatch;
    private final Map<String, Integer> totalsKeptDays;
    private long dueAtNanos = System.nanoTime();
    private int sweepsWithNoExpiry;

    /** @param totalsKeptDays by the name of each {@link SharedSums} */
    public KeySweeper(RedisLink link, ClockWatch clockWatch, Map<String, Integer> totalsKeptDays) {
        this.link = link;
        this.clockWatch = clockWatch;
        this.totalsKeptDays = totalsKeptDays;
    }

    /** Blocks for as long as a sweep takes. */
    public void sweepIfDue() {
        if (System.nanoTime() - dueAtNanos < 0) {
            return;
        }
        boolean whole = !link.degraded();
        try {
            sweep();
        } catch (RuntimeException e) {
            log.warn("Cannot sweep Redis for quotas and totals that are over: {}", e.toString());
            whole = false;
        }
        sweepsWithNoExpiry = whole ? sweepsWithNoExpiry : 0;
        dueAtNanos = System.nanoTime() + (whole ? SWEEP_EVERY : RETRY_AFTER).toNanos();
    }

    void sweep() {
        boolean persists = sweepsWithNoExpiry++ < SWEEPS_TO_END_A_ROLLOUT;
        Boolean foundExpiry = link.onEachMaster(master -> sweep(master, persists))
                .reduce(false, (found, persisted) -> found || persisted > 0)
                .block();
        sweepsWithNoExpiry = Boolean.TRUE.equals(foundExpiry) ? 0 : sweepsWithNoExpiry;
    }

    /** Emits how many keys lost an expiry. */
    private Flux<Integer> sweep(RedisReactiveCommands<byte[], byte[]> master, boolean persists) {
        // The first letters of the quotas' and totals' names.
        ScanArgs page = ScanArgs.Builder.matches(link.keyPrefix() + Keys.matching("[lqu]*"))
                .limit(KEYS_PER_PAGE);
        return master.scan(page)
                .timeout(TIMEOUT)
                .expand(cursor -> cursor.isFinished()
                        ? Mono.empty()
                        : Mono.delay(PAUSE).then(master.scan(cursor, page).timeout(TIMEOUT)))
                .concatMap(cursor -> tend(cursor, persists), 0);
    }

    private Flux<Integer> tend(KeyScanCursor<byte[]> page, boolean persists) {
        int prefixLength = link.keyPrefix().length();
        var byFate = page.getKeys().stream()
                .map(key -> new String(key, UTF_8).substring(prefixLength))
                .filter(key -> endMillis(key) != Long.MAX_VALUE)
                .collect(Collectors.partitioningBy(key -> clockWatch.isOver(endMillis(key))));
        return run("UNLINK", byFate.getOrDefault(true, List.of()))
                .thenMany(run("PERSIST", persists ? byFate.getOrDefault(false, List.of()) : List.of()));
    }

    private Flux<Integer> run(String command, List<String> keys) {
        byte[][] arguments = {command.getBytes(UTF_8)};
        return Flux.fromIterable(keys.stream()
                        .collect(Collectors.groupingBy(key -> key.substring(0, key.indexOf('}'))))
                        .values())
                .map(ofOneTag ->
                        ofOneTag.stream().map(key -> key.getBytes(UTF_8)).toArray(byte[][]::new))
                .concatMap(ofOneTag -> link.run(eachKey, ofOneTag, arguments, TIMEOUT))
                .map(changed -> Integer.parseInt(new String(changed, UTF_8)));
    }

    /** {@link Long#MAX_VALUE} for a key that has no end, or is not of these kinds. */
    private long endMillis(String key) {
        Matcher quota = QUOTA.matcher(key);
        Matcher totals = TOTALS.matcher(key);
        try {
            if (quota.find()) {
                Reset reset = Reset.valueOf(quota.group(1).toUpperCase(Locale.ROOT));
                return QuotaCalendar.latestEndMillis(reset, URLDecoder.decode(quota.group(2), UTF_8));
            }
            Integer keptDays = totals.find() ? totalsKeptDays.get(totals.group(1)) : null;
            if (keptDays != null) {
                // Replicas must have stopped checking the day, or they would take its removal for a loss.
                LocalDate last = LocalDate.parse(totals.group(2)).plusDays(keptDays + 2L);
                return QuotaCalendar.latestEndMillis(Reset.DAY, last.toString());
            }
            return Long.MAX_VALUE;
        } catch (DateTimeException | IllegalArgumentException notOurs) {
            return Long.MAX_VALUE;
        }
    }
}
