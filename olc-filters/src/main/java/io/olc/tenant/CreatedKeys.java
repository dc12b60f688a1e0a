package io.olc.tenant;

import io.olc.model.Clock;
import io.olc.model.Resources;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All created keys, in memory, so that a call never asks their {@link KeyStorage}. Thread-safe. */
public final class CreatedKeys {
    static final int MAX_KEYS = 250_000;
    private static final int HEAP_BYTES_PER_KEY = 2048;
    private static final long USE_PRECISION_MILLIS = 60_000;

    private record TenantEnds(long changes, Map<String, Long> worksUntilMillis) {}

    private final Map<String, KnownKey> byHash = new ConcurrentHashMap<>();
    private final Set<KnownKey> unsavedUses = ConcurrentHashMap.newKeySet();
    private final AtomicLong changes = new AtomicLong();
    private final Clock clock;
    private volatile TenantEnds tenantEnds = new TenantEnds(0, Map.of());
    private volatile boolean loaded = true;
    private volatile boolean current = true;

    public CreatedKeys(Clock clock) {
        this.clock = clock;
    }

    public Instant now() {
        return Instant.ofEpochMilli(nowMillis());
    }

    long nowMillis() {
        return clock.epochMillis();
    }

    /** The most that may be created. Those that other replicas create are held regardless. */
    public int capacity() {
        return (int) Math.min(MAX_KEYS, Resources.heapBytes() / HEAP_BYTES_PER_KEY);
    }

    public int size() {
        return byHash.size();
    }

    /** False until storage has been read whole. Before that, a key's revocation may be still to come. */
    public boolean loaded() {
        return loaded;
    }

    /** False while storage may have changes that are not known here. */
    public boolean current() {
        return current;
    }

    void awaitLoad() {
        loaded = false;
        current = false;
    }

    void caughtUp() {
        loaded = true;
        current = true;
    }

    void fellBehind() {
        current = false;
    }

    public @Nullable KnownKey withHash(String sha256) {
        return byHash.get(sha256);
    }

    /** Looks through them all. */
    public Optional<KnownKey> withId(String id) {
        return all().filter(known -> known.id().equals(id)).findAny();
    }

    public Stream<KnownKey> all() {
        return byHash.values().stream();
    }

    /** Those with a key that works now. */
    Stream<String> tenants() {
        TenantEnds ends = tenantEnds;
        long seen = changes.get();
        if (ends.changes() != seen) {
            ends = new TenantEnds(
                    seen,
                    all().collect(Collectors.toMap(
                            known -> known.key().tenant(), KnownKey::worksUntilMillis, Math::max)));
            tenantEnds = ends;
        }
        long now = nowMillis();
        return ends.worksUntilMillis().entrySet().stream()
                .filter(tenant -> now < tenant.getValue())
                .map(Map.Entry::getKey);
    }

    /** Puts it in force on this replica, without storing it. */
    public synchronized KnownKey merge(CreatedKey key) {
        KnownKey known = byHash.computeIfAbsent(key.sha256(), hash -> new KnownKey(key));
        CreatedKey merged = known.key().mergedWith(key);
        if (!merged.equals(known.key())) {
            known.change(merged);
        }
        changes.incrementAndGet();
        return known;
    }

    void noteUse(KnownKey known, long nowMillis) {
        if (nowMillis - known.lastUseMillis() >= USE_PRECISION_MILLIS) {
            known.usedAt(nowMillis);
            unsavedUses.add(known);
        }
    }

    void saveUseAgain(KnownKey known) {
        if (known.lastUseMillis() > 0) {
            unsavedUses.add(known);
        }
    }

    List<KnownKey> takeUnsavedUses() {
        List<KnownKey> taken = unsavedUses.isEmpty() ? List.of() : List.copyOf(unsavedUses);
        taken.forEach(unsavedUses::remove);
        return taken;
    }

    /** Forgets keys that are long over, but only when room is short, since a clock can be wrong. */
    public synchronized void sweep() {
        if (size() > capacity() / 2) {
            Instant now = now();
            byHash.values().removeIf(known -> known.key().forgettable(now));
        }
    }
}
