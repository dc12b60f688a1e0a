package io.olc.tenant;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.redis.RedisLink;
import io.olc.redis.Script;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;

/**
 * Keeps created keys in Redis, as a log of changes of which each replica reads only what is new. A replica that finds
 * the log changed behind it reads it afresh, and adds whatever it knows and the log lacks.
 */
public final class RedisKeyLog implements KeyStorage {
    private static final Logger log = LoggerFactory.getLogger(RedisKeyLog.class);
    private static final Script EXCHANGE = Script.of("key-log.lua");
    private static final Script MERGE_USES = Script.of("key-uses.lua");
    private static final byte[] LOG = "1:{0}:api-keys".getBytes(UTF_8);
    private static final byte[] USES = "1:{0}:api-key-uses".getBytes(UTF_8);
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    /** Redis decides no call while a script runs. */
    private static final int BATCH = 500;

    private static final Comparator<CreatedKey> ENDS_FIRST =
            Comparator.comparing((CreatedKey key) -> !key.cutShort()).thenComparing(CreatedKey::sha256);

    private final CreatedKeys keys;
    private final RedisLink link;
    private volatile boolean foundAway;

    /** The number and stamp of the last entry read. */
    private String mark = "";

    private long first = 1;
    private long last;
    /** Whether the log may lack something that is known here. */
    private boolean mayLack;

    public RedisKeyLog(CreatedKeys keys, RedisLink link) {
        this.keys = keys;
        this.link = link;
        keys.awaitLoad();
    }

    @Override
    public CreatedKeys keys() {
        return keys;
    }

    @Override
    public boolean loading() {
        return !keys.loaded() && !foundAway;
    }

    @Override
    public synchronized void add(List<CreatedKey> changed) throws IOException {
        exchange(changed, true, 0);
        // The page that came back may not reach as far as these.
        changed.forEach(key -> mayLack |= lacks(keys.merge(key)));
    }

    @Override
    public synchronized void catchUp() throws IOException {
        while (!exchange(List.of(), false, 0)) {
            log.debug("Reading more of the keys in Redis");
        }
        keys.caughtUp();
    }

    @Override
    public void tend() {
        try {
            catchUp();
            restore();
            compact();
            mergeUses(keys.takeUnsavedUses());
        } catch (IOException away) {
            // The link reports it.
            foundAway |= link.tried();
        }
    }

    private void restore() throws IOException {
        List<CreatedKey> lacking = findLacking();
        if (!lacking.isEmpty()) {
            log.warn("Putting back created keys and revocations that Redis lacks: {}", lacking.size());
        }
        for (int from = 0; from < lacking.size(); from += BATCH) {
            putBack(lacking.subList(from, Math.min(from + BATCH, lacking.size())));
        }
    }

    /** In the same order on every replica, so that what one puts back the others skip. */
    private synchronized List<CreatedKey> findLacking() {
        if (!mayLack) {
            return List.of();
        }
        List<CreatedKey> lacking = loggedBefore(first).sorted(ENDS_FIRST).toList();
        mayLack = !lacking.isEmpty();
        return lacking;
    }

    private synchronized void putBack(List<CreatedKey> batch) throws IOException {
        List<CreatedKey> left = batch.stream()
                .map(key -> keys.withHash(key.sha256()))
                .filter(Objects::nonNull)
                .filter(this::lacks)
                .map(KnownKey::key)
                .toList();
        if (!left.isEmpty() && !exchange(left, false, 0)) {
            catchUp();
        }
    }

    /** Once most entries are outdated, drops the oldest, and adds again those of them that still count. */
    private synchronized void compact() throws IOException {
        if (!mayLack && last - first > 2L * (keys.size() + BATCH)) {
            exchange(loggedBefore(first + BATCH).toList(), false, BATCH);
        }
    }

    private Stream<CreatedKey> loggedBefore(long number) {
        Instant now = keys.now();
        return keys.all()
                .filter(known -> known.logged < number)
                .map(KnownKey::key)
                .filter(key -> !key.forgettable(now));
    }

    private boolean lacks(KnownKey known) {
        return known.logged < first;
    }

    /** Whether that has read the log to its end. */
    private boolean exchange(List<CreatedKey> adding, boolean always, int drop) throws IOException {
        Stream<String> args = Stream.concat(
                Stream.of(mark, always ? "always" : "if-read", Integer.toString(drop), stamp(!adding.isEmpty())),
                adding.stream().map(CreatedKey::toJson));
        String[] lines;
        try {
            lines = run(EXCHANGE, LOG, args).split("\n", -1);
        } catch (IOException e) {
            // A revocation is in force here before it is stored.
            mayLack |= always;
            throw e;
        }
        String[] head = lines[0].split(" ", -1);
        if (head[2].equals("1")) {
            startOver();
        }
        mayLack |= first != Long.parseLong(head[0]);
        first = Long.parseLong(head[0]);
        last = Long.parseLong(head[1]);
        long read = last;
        for (int i = 1; i < lines.length; i++) {
            read = take(lines[i]);
        }
        return read == last;
    }

    private static String stamp(boolean needed) {
        return needed ? UUID.randomUUID().toString().substring(24) : "";
    }

    private void startOver() {
        mark = "";
        mayLack = true;
        keys.all().forEach(known -> {
            known.logged = 0;
            keys.saveUseAgain(known);
        });
    }

    /** Returns the entry's number. */
    private long take(String entry) {
        String[] parts = entry.split(" ", 3);
        long number = Long.parseLong(parts[0]);
        mark = parts[0] + " " + parts[1] + " ";
        try {
            CreatedKey key = CreatedKey.fromJson(parts[2]);
            KnownKey known = keys.merge(key);
            if (known.key().equals(key)) {
                known.logged = number;
            }
            mayLack |= lacks(known);
        } catch (JacksonException e) {
            log.error("Passing over entry {} of the keys in Redis, which cannot be read", number);
        }
        return number;
    }

    @Override
    public void mergeUses(List<KnownKey> of) throws IOException {
        for (int from = 0; from < of.size(); from += BATCH) {
            List<KnownKey> batch = of.subList(from, Math.min(from + BATCH, of.size()));
            Stream<String> pairs =
                    batch.stream().flatMap(known -> Stream.of(known.id(), Long.toString(known.lastUseMillis())));
            try {
                String[] latest = run(
                                MERGE_USES,
                                USES,
                                Stream.concat(Stream.of(Integer.toString(CreatedKeys.MAX_KEYS)), pairs))
                        .split(" ", -1);
                for (int i = 0; i < latest.length; i++) {
                    batch.get(i).usedAt(Long.parseLong(latest[i]));
                }
            } catch (IOException e) {
                of.subList(from, of.size()).forEach(keys::saveUseAgain);
                throw e;
            }
        }
    }

    private String run(Script script, byte[] key, Stream<String> args) throws IOException {
        if (!link.available(key)) {
            keys.fellBehind();
            throw new IOException("Redis is away");
        }
        byte[][] bytes = args.map(arg -> arg.getBytes(UTF_8)).toArray(byte[][]::new);
        byte[] reply = link.run(script, new byte[][] {key}, bytes, TIMEOUT)
                .onErrorComplete()
                .block();
        if (reply == null) {
            keys.fellBehind();
            throw new IOException("Redis did not confirm it, and may or may not have acted");
        }
        return new String(reply, UTF_8);
    }
}
