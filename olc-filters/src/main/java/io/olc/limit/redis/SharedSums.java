package io.olc.limit.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisConnectionException;
import io.olc.limit.ClockWatch;
import io.olc.redis.RedisLink;
import io.olc.redis.Script;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import tools.jackson.databind.json.JsonMapper;

/** Each day's totals, which every replica adds to exactly once, through outages and losses; see {@code sums.lua}. */
public final class SharedSums {
    private static final Logger log = LoggerFactory.getLogger(SharedSums.class);

    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    /** Between two additions to a day, so that many streams' progress goes together. */
    private static final Duration PAUSE = Duration.ofMillis(20);

    private static final int MAX_CHECKS_PER_TICK = 50;
    private static final int TICKS_BETWEEN_CHECKS = 60;

    /** Today in any time zone, and the day before. */
    private static final int RECENT_DAYS = 4;

    /** Keeps what this replica could put back to about a sixteenth of the heap. */
    private static final int HEAP_BYTES_PER_FIELD = 2560;

    /** Those besides the bill are put back from a quarter as much memory. */
    private static final int LESSER_SHARE = 4;

    /** A month, and the days on either side in other time zones. */
    private static final int INDEXED_DAYS = 34;

    /** @param next the name after which more follow; empty if none do */
    private record Page(boolean indexed, String next, List<Map<String, Long>> hashes) {}

    /** @param mayBeShort whether Redis has lost writes that no one has put back */
    public record Day(List<Map<String, Long>> hashes, boolean mayBeShort) {}

    private final Script add = Script.of("sums.lua");
    private final Script read = Script.of("read-sums.lua");
    private final Script readSome = Script.of("read-some-sums.lua");
    private final Script index = Script.of("index-sums.lua");
    private final String name;
    private final String indexKeptSeconds;
    private final RedisLink link;
    private final ClockWatch clockWatch;
    private final long maxRememberedFields;
    private final NavigableMap<LocalDate, SharedDay> days = new TreeMap<>();
    private final AtomicBoolean recovered = new AtomicBoolean();
    private long daysMade;
    private long ticks;
    private long losses;

    public SharedSums(RedisLink link, ClockWatch clockWatch) {
        this(link, clockWatch, Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_FIELD);
    }

    public SharedSums(RedisLink link, ClockWatch clockWatch, long maxRememberedFields) {
        this("usage", INDEXED_DAYS, link, clockWatch, maxRememberedFields);
    }

    /** Totals besides the bill, under keys that start with this name. */
    public SharedSums(String name, int keptDays, RedisLink link, ClockWatch clockWatch) {
        this(
                name,
                keptDays + 1,
                link,
                clockWatch,
                Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_FIELD / LESSER_SHARE);
    }

    private SharedSums(String name, int indexedDays, RedisLink link, ClockWatch clockWatch, long maxRememberedFields) {
        this.name = name;
        this.indexKeptSeconds = String.valueOf(Duration.ofDays(indexedDays).toSeconds());
        this.link = link;
        this.clockWatch = clockWatch;
        this.maxRememberedFields = maxRememberedFields;
        link.onRecovery(() -> recovered.set(true));
    }

    /** Adds to the fields of the day's two hashes. */
    public synchronized void add(LocalDate date, List<Map<String, Long>> deltas) {
        SharedDay day = on(date);
        for (int i = 0; i < deltas.size(); i++) {
            int hash = i;
            deltas.get(i).forEach((field, more) -> day.add(hash, field, more));
        }
        send(date, day);
    }

    private SharedDay on(LocalDate date) {
        return days.computeIfAbsent(date, absent -> new SharedDay(link.replica() + "-" + daysMade++));
    }

    /** Call it each second, with the days that are kept. Catches up after an outage, and looks for losses. */
    public synchronized void tick(LocalDate first, LocalDate last) {
        boolean justRecovered = recovered.getAndSet(false);
        ticks++;
        first.datesUntil(last.plusDays(1)).forEach(this::on);
        days.entrySet().removeIf(day -> forgettable(day.getKey(), day.getValue(), first, last));
        int checks = 0;
        long fields = 0;
        for (Map.Entry<LocalDate, SharedDay> entry : days.descendingMap().entrySet()) {
            LocalDate date = entry.getKey();
            SharedDay day = entry.getValue();
            fields += day.rememberedFields();
            if (fields > maxRememberedFields) {
                day.retire();
            }
            day.checkDue |= date.isAfter(last.minusDays(RECENT_DAYS))
                    || (!day.blank() && (justRecovered || (ticks + date.toEpochDay()) % TICKS_BETWEEN_CHECKS == 0));
            boolean kept = !date.isBefore(first) && !date.isAfter(last);
            if (!day.caughtUp() || (kept && day.checkDue && checks++ < MAX_CHECKS_PER_TICK)) {
                send(date, day);
            }
        }
    }

    private boolean forgettable(LocalDate date, SharedDay day, LocalDate first, LocalDate last) {
        if (day.busy || !day.caughtUp() || !(date.isBefore(first) || date.isAfter(last))) {
            return false;
        }
        LocalDate leavesOn = date.plusDays(last.toEpochDay() - first.toEpochDay());
        return day.blank()
                || clockWatch.isOver(
                        leavesOn.atStartOfDay(ZoneOffset.UTC).toInstant().toEpochMilli());
    }

    private void send(LocalDate date, SharedDay day) {
        if (day.busy) {
            return;
        }
        byte[][] keys = keys(date, name + "-part:" + date + ":" + day.writer(), indexOf(date));
        if (!link.available(keys[0])) {
            return;
        }
        day.busy = true;
        link.run(add, keys, day.nextArguments(indexKeptSeconds), TIMEOUT)
                .publishOn(Schedulers.boundedElastic())
                .doOnNext(json -> answered(date, day, JsonMapper.shared().readValue(json, SharedDay.Reply.class)))
                .then(Mono.delay(PAUSE))
                // The link reports a failure, and the next tick tries again.
                .subscribe(paused -> carryOn(date, day, true), failure -> carryOn(date, day, false));
    }

    private synchronized void answered(LocalDate date, SharedDay day, SharedDay.Reply reply) {
        day.answered(reply);
        day.checkDue = false;
        if (reply.losses() > 0) {
            losses++;
            log.warn("Redis has lost some {} totals of {}. Each replica puts back what it can.", name, date);
        }
    }

    private synchronized void carryOn(LocalDate date, SharedDay day, boolean answered) {
        day.busy = false;
        if (answered && !day.caughtUp()) {
            send(date, day);
        }
    }

    /** Whether Redis has all that this replica had to add. */
    public synchronized boolean caughtUp() {
        return days.values().stream().allMatch(SharedDay::caughtUp);
    }

    /** How often this replica was the first to find that Redis had lost some of a day's totals. */
    public synchronized long losses() {
        return losses;
    }

    /** Reads the day's hashes at one moment. Fails if Redis is away. */
    public Mono<Day> read(LocalDate date) {
        return Mono.defer(() -> {
            Map<String, Long> expected = expectedOn(date);
            return link.run(read, keys(date), new byte[0][], TIMEOUT)
                    .publishOn(Schedulers.boundedElastic())
                    .map(json -> Stream.of(JsonMapper.shared().readValue(json, String[][].class))
                            .map(SharedSums::fields)
                            .toList())
                    .map(hashes -> new Day(hashes.subList(0, 2), isShort(hashes, expected)));
        });
    }

    /** The fields whose names start so, found with no look at the others. Fails at once if Redis is away. */
    public Mono<Day> read(LocalDate date, String prefix) {
        byte[][] keys = keys(date, indexOf(date));
        return Mono.defer(() -> {
            Map<String, Long> expected = expectedOn(date);
            return page(keys, prefix, prefix)
                    .flatMap(first ->
                            first.indexed ? Mono.just(first) : mendIndex(keys).then(page(keys, prefix, prefix)))
                    .expand(page -> page.next.isEmpty() ? Mono.empty() : page(keys, prefix, page.next))
                    .reduce(new Day(List.of(new HashMap<>(), new HashMap<>()), false), (day, page) -> {
                        day.hashes.get(0).putAll(page.hashes.get(0));
                        day.hashes.get(1).putAll(page.hashes.get(1));
                        return new Day(
                                day.hashes, day.mayBeShort || SharedDay.lacksWrites(page.hashes.get(2), expected));
                    });
        });
    }

    private Mono<Page> page(byte[][] keys, String prefix, String after) {
        return runIfThere(readSome, keys, prefix, after).map(json -> {
            String[][] lists = JsonMapper.shared().readValue(json, String[][].class);
            return new Page(
                    lists[0][0].equals("1"),
                    lists[0][1],
                    Stream.of(lists).skip(1).map(SharedSums::fields).toList());
        });
    }

    /** For what version 0.1.0 wrote, and after an eviction. */
    private Mono<Void> mendIndex(byte[][] keys) {
        return Flux.just("1", "2")
                .concatMap(hash -> indexFrom(keys, hash, "0")
                        .expand(cursor -> cursor.equals("0")
                                ? Mono.empty()
                                : Mono.delay(PAUSE).then(indexFrom(keys, hash, cursor))))
                .then();
    }

    private Mono<String> indexFrom(byte[][] keys, String hash, String cursor) {
        return runIfThere(index, keys, hash, cursor, indexKeptSeconds).map(next -> new String(next, UTF_8));
    }

    private Mono<byte[]> runIfThere(Script script, byte[][] keys, String... arguments) {
        byte[][] bytes = Stream.of(arguments).map(each -> each.getBytes(UTF_8)).toArray(byte[][]::new);
        return Mono.defer(() -> link.available(keys[0])
                        ? link.run(script, keys, bytes, TIMEOUT)
                        : Mono.error(new RedisConnectionException("Redis is away")))
                .publishOn(Schedulers.parallel());
    }

    private String indexOf(LocalDate date) {
        return name + "-index:" + date;
    }

    private static boolean isShort(List<Map<String, Long>> hashes, Map<String, Long> expected) {
        Map<String, Long> writers = hashes.get(2);
        return SharedDay.lacksWrites(writers, expected) || (hashes.get(0).isEmpty() && !writers.isEmpty());
    }

    private synchronized Map<String, Long> expectedOn(LocalDate date) {
        SharedDay day = days.get(date);
        return day == null ? Map.of() : day.expected();
    }

    private byte[][] keys(LocalDate date, String... more) {
        int tag = Keys.tagOf(name + ":" + date);
        return Stream.concat(Stream.of(":", "-served:", "-writers:").map(part -> name + part + date), Stream.of(more))
                .map(key -> Keys.of(tag, key))
                .toArray(byte[][]::new);
    }

    private static Map<String, Long> fields(String[] inTurn) {
        Map<String, Long> sums = new HashMap<>();
        for (int i = 0; i < inTurn.length; i += 2) {
            sums.put(inTurn[i], Long.parseLong(inTurn[i + 1]));
        }
        return sums;
    }
}
