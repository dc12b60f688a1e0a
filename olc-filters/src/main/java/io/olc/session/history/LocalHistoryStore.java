package io.olc.session.history;

import io.olc.model.Clock;
import io.olc.session.SessionKey;
import io.olc.state.Durable;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import reactor.core.publisher.Mono;

/** Conversations in this process. */
public final class LocalHistoryStore implements HistoryStore, Durable {
    /** Changes are gathered in memory to be appended, whereas all conversations are written as a stream. */
    private static final long MAX_APPENDED_BYTES = 4 << 20;

    /** Each conversation may be the only one of a tenant with the longest name. */
    private static final int OVERHEAD_BYTES = 3 * PackedTranscript.OVERHEAD_BYTES;

    private static final int MAX_SWEPT = 1000;

    private record Kept(String tenant, long expiresAt, PackedTranscript packed) {}

    private final Clock clock;

    /** In the order in which they were written, which is that of their expiry while the TTL stays the same. */
    private final Map<String, Kept> conversations = new LinkedHashMap<>();

    private final TenantShares memory;
    /** Before compression, as the cap counts them. */
    private final TenantShares sizes = new TenantShares(Long.MAX_VALUE);

    private final Map<String, Lease> leases = new HashMap<>();
    private final Set<String> unsaved = new LinkedHashSet<>();
    /** A deleted conversation must leave the files too, which only writing them afresh does. */
    private boolean deletedSinceSave;

    public LocalHistoryStore(Clock clock, long maxMemoryBytes) {
        this.clock = clock;
        this.memory = new TenantShares(maxMemoryBytes);
    }

    @Override
    public Mono<Lease> begin(SessionKey session, Terms terms) {
        return Mono.fromSupplier(() -> lease(session, terms));
    }

    private synchronized Lease lease(SessionKey session, Terms terms) {
        sweep();
        PackedTranscript kept = find(session);
        long spare = Math.min(
                belowCap(session.tenant(), terms), Math.max(0, memory.spare(session.tenant(), terms) - OVERHEAD_BYTES));
        Lease lease = new LocalLease(session, terms, kept, kept.size() + spare);
        if (leases.putIfAbsent(session.fingerprint(), lease) != null) {
            throw HistoryRefusals.BUSY.toException();
        }
        return lease;
    }

    @Override
    public Mono<PackedTranscript> read(SessionKey session) {
        return Mono.fromSupplier(() -> find(session));
    }

    private synchronized PackedTranscript find(SessionKey session) {
        Kept kept = conversations.get(session.fingerprint());
        if (kept != null && kept.expiresAt > clock.epochMillis()) {
            return kept.packed;
        }
        remove(session.fingerprint());
        return PackedTranscript.NONE;
    }

    private static long memory(PackedTranscript packed) {
        return packed.size() == 0 ? 0 : (long) packed.bytes.length + OVERHEAD_BYTES;
    }

    private long belowCap(String tenant, Terms terms) {
        return Math.max(0, terms.maxTenantBytes() - sizes.held(tenant));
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
            unsaved.remove(fingerprint);
            memory.release(gone.tenant, memory(gone.packed));
            sizes.release(gone.tenant, gone.packed.size());
        }
    }

    private synchronized void put(String fingerprint, Kept kept) {
        remove(fingerprint);
        if (kept.packed.size() > 0 && kept.expiresAt > clock.epochMillis()) {
            conversations.put(fingerprint, kept);
            memory.take(kept.tenant, memory(kept.packed));
            sizes.take(kept.tenant, kept.packed.size());
        }
    }

    @Override
    public void readEntry(DataInput in) throws IOException {
        put(in.readUTF(), new Kept(in.readUTF(), in.readLong(), new PackedTranscript(PackedTranscript.read(in))));
    }

    @Override
    public boolean writeChanges(DataOutput out) throws IOException {
        List<Map.Entry<String, Kept>> changes;
        synchronized (this) {
            changes = unsaved.stream()
                    .map(fingerprint -> Map.entry(fingerprint, Objects.requireNonNull(conversations.get(fingerprint))))
                    .toList();
            if (deletedSinceSave
                    || changes.stream()
                                    .mapToLong(change -> memory(change.getValue().packed))
                                    .sum()
                            > MAX_APPENDED_BYTES) {
                return false;
            }
            unsaved.clear();
        }
        write(out, changes);
        return true;
    }

    @Override
    public void writeAll(DataOutput out) throws IOException {
        List<Map.Entry<String, Kept>> all;
        synchronized (this) {
            all = conversations.entrySet().stream().map(Map.Entry::copyOf).toList();
            unsaved.clear();
            deletedSinceSave = false;
        }
        write(out, all);
    }

    private static void write(DataOutput out, Iterable<Map.Entry<String, Kept>> entries) throws IOException {
        for (Map.Entry<String, Kept> entry : entries) {
            out.writeUTF(entry.getKey());
            out.writeUTF(entry.getValue().tenant);
            out.writeLong(entry.getValue().expiresAt);
            PackedTranscript.write(out, entry.getValue().packed.bytes);
        }
    }

    private final class LocalLease implements Lease {
        private final SessionKey session;
        private final Terms terms;
        private final PackedTranscript kept;
        private final long room;
        private boolean committed;

        LocalLease(SessionKey session, Terms terms, PackedTranscript kept, long room) {
            this.session = session;
            this.terms = terms;
            this.kept = kept;
            this.room = room;
        }

        @Override
        public PackedTranscript kept() {
            return kept;
        }

        @Override
        public long room() {
            return room;
        }

        @Override
        public Mono<Void> commit(PackedTranscript conversation) {
            return Mono.fromRunnable(() -> store(conversation));
        }

        private void store(PackedTranscript conversation) {
            synchronized (LocalHistoryStore.this) {
                if (committed) {
                    return;
                }
                if (!leases.remove(session.fingerprint(), this)) {
                    throw HistoryRefusals.LAPSED.toException();
                }
                PackedTranscript before = find(session);
                String tenant = session.tenant();
                if (conversation.size() - before.size() > belowCap(tenant, terms)
                        || memory(conversation) - memory(before) > memory.spare(tenant, terms)) {
                    throw HistoryRefusals.TENANT_FULL.toException();
                }
                put(session.fingerprint(), new Kept(tenant, clock.epochMillis() + terms.ttlMillis(), conversation));
                if (conversations.containsKey(session.fingerprint())) {
                    unsaved.add(session.fingerprint());
                } else {
                    deletedSinceSave = true;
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
