package io.olc.session.history;

import io.olc.model.Clock;
import io.olc.session.SessionKey;
import io.olc.state.Durable;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import reactor.core.publisher.Mono;

/** Conversations in this process. */
public final class LocalHistoryStore implements HistoryStore, Durable {
    private static final int MAX_UNSAVED = 100_000;
    private static final int MAX_SWEPT = 1000;

    private record Kept(String tenant, long expiresAt, Packed packed) {
        long memory() {
            return (long) packed.bytes.length + Packed.OVERHEAD_BYTES;
        }
    }

    private final Clock clock;
    private final long maxMemoryBytes;
    /** In the order in which they were written, which is that of their expiry while the TTL stays the same. */
    private final Map<String, Kept> conversations = new LinkedHashMap<>();

    private final Map<String, Long> tenantBytes = new HashMap<>();
    private final Map<String, Lease> leases = new HashMap<>();
    private Map<String, Kept> unsaved = new LinkedHashMap<>();
    private long memoryBytes;

    public LocalHistoryStore(Clock clock, long maxMemoryBytes) {
        this.clock = clock;
        this.maxMemoryBytes = maxMemoryBytes;
    }

    @Override
    public Mono<Lease> begin(SessionKey session, Terms terms) {
        return Mono.fromSupplier(() -> lease(session, terms));
    }

    private synchronized Lease lease(SessionKey session, Terms terms) {
        sweep();
        Lease lease = new LocalLease(session, terms, find(session), room(session, terms));
        if (leases.putIfAbsent(session.fingerprint(), lease) != null) {
            throw HistoryRefusals.BUSY.toException();
        }
        return lease;
    }

    @Override
    public Mono<Packed> read(SessionKey session) {
        return Mono.fromSupplier(() -> find(session));
    }

    private synchronized Packed find(SessionKey session) {
        Kept kept = conversations.get(session.fingerprint());
        if (kept != null && kept.expiresAt > clock.epochMillis()) {
            return kept.packed;
        }
        remove(session.fingerprint());
        return Packed.NONE;
    }

    private long room(SessionKey session, Terms terms) {
        long own = find(session).size();
        return Math.max(own, terms.maxTenantBytes() - (tenantBytes.getOrDefault(session.tenant(), 0L) - own));
    }

    /** Frees the oldest of what has expired. */
    public synchronized void sweep() {
        long now = clock.epochMillis();
        for (int swept = 0; swept < MAX_SWEPT && !conversations.isEmpty(); swept++) {
            Map.Entry<String, Kept> oldest = conversations.entrySet().iterator().next();
            if (oldest.getValue().expiresAt > now) {
                return;
            }
            remove(oldest.getKey());
        }
    }

    private void remove(String fingerprint) {
        Kept gone = conversations.remove(fingerprint);
        if (gone != null) {
            memoryBytes -= gone.memory();
            tenantBytes.merge(gone.tenant, -gone.packed.size(), Long::sum);
        }
    }

    private synchronized void put(String fingerprint, Kept kept) {
        remove(fingerprint);
        if (kept.packed.size() > 0 && kept.expiresAt > clock.epochMillis()) {
            conversations.put(fingerprint, kept);
            memoryBytes += kept.memory();
            tenantBytes.merge(kept.tenant, kept.packed.size(), Long::sum);
        }
    }

    @Override
    public void readEntry(DataInput in) throws IOException {
        put(in.readUTF(), new Kept(in.readUTF(), in.readLong(), new Packed(Packed.read(in))));
    }

    @Override
    public boolean writeChanges(DataOutput out) throws IOException {
        Map<String, Kept> changes = takeUnsaved();
        // A deleted conversation must leave the files too, which only writing them afresh does.
        if (changes.size() >= MAX_UNSAVED || changes.values().stream().anyMatch(kept -> kept.packed.size() == 0)) {
            return false;
        }
        write(out, changes.entrySet());
        return true;
    }

    private synchronized Map<String, Kept> takeUnsaved() {
        Map<String, Kept> taken = unsaved;
        unsaved = new LinkedHashMap<>();
        return taken;
    }

    @Override
    public void writeAll(DataOutput out) throws IOException {
        List<Map.Entry<String, Kept>> all;
        synchronized (this) {
            all = conversations.entrySet().stream().map(Map.Entry::copyOf).toList();
        }
        write(out, all);
    }

    private static void write(DataOutput out, Iterable<Map.Entry<String, Kept>> entries) throws IOException {
        for (Map.Entry<String, Kept> entry : entries) {
            out.writeUTF(entry.getKey());
            out.writeUTF(entry.getValue().tenant);
            out.writeLong(entry.getValue().expiresAt);
            Packed.write(out, entry.getValue().packed.bytes);
        }
    }

    private final class LocalLease implements Lease {
        private final SessionKey session;
        private final Terms terms;
        private final Packed kept;
        private final long room;
        private boolean committed;

        LocalLease(SessionKey session, Terms terms, Packed kept, long room) {
            this.session = session;
            this.terms = terms;
            this.kept = kept;
            this.room = room;
        }

        @Override
        public Packed kept() {
            return kept;
        }

        @Override
        public long room() {
            return room;
        }

        @Override
        public Mono<Void> commit(Packed conversation) {
            return Mono.fromRunnable(() -> store(conversation));
        }

        private void store(Packed conversation) {
            synchronized (LocalHistoryStore.this) {
                if (committed) {
                    return;
                }
                if (!leases.remove(session.fingerprint(), this)) {
                    throw HistoryRefusals.LAPSED.toException();
                }
                if (conversation.size() > LocalHistoryStore.this.room(session, terms)) {
                    throw HistoryRefusals.TENANT_FULL.toException();
                }
                long growth = (long) conversation.bytes.length - find(session).bytes.length;
                if (growth > 0 && memoryBytes + growth > maxMemoryBytes) {
                    throw HistoryRefusals.MEMORY_FULL.toException();
                }
                Kept next = new Kept(session.tenant(), clock.epochMillis() + terms.ttlMillis(), conversation);
                put(session.fingerprint(), next);
                if (unsaved.size() < MAX_UNSAVED) {
                    unsaved.put(session.fingerprint(), next);
                }
                committed = true;
            }
        }

        @Override
        public void release() {
            synchronized (LocalHistoryStore.this) {
                leases.remove(session.fingerprint(), this);
            }
        }
    }
}
