package io.olc.session.history;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import io.olc.model.Clock;
import io.olc.session.SessionKey;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Goes on from this replica's copy of a conversation while the shared store is away, and hands it the new turns later. */
public final class FallbackHistoryStore implements HistoryStore {
    private static final long SHARED = Long.MAX_VALUE;
    private static final int WRITTEN_BACK_AT_ONCE = 16;

    /** @param unsharedSince the time from which the shared store lacks its turns */
    private record Copy(SessionKey session, Terms terms, PackedTranscript packed, long unsharedSince) {
        /** With its session's id and its tenant's name. */
        int memory() {
            return packed.bytes.length + 4 * PackedTranscript.OVERHEAD_BYTES;
        }
    }

    private final HistoryStore shared;
    private final Clock clock;
    private final Cache<String, Copy> copies;
    private final TenantShares unshared;
    private final Map<String, Lease> running = new ConcurrentHashMap<>();

    public FallbackHistoryStore(HistoryStore shared, Clock clock, long maxMemoryBytes) {
        this.shared = shared;
        this.clock = clock;
        this.unshared = new TenantShares(maxMemoryBytes / 2);
        this.copies = Caffeine.newBuilder()
                .maximumWeight(maxMemoryBytes / 2)
                // Weightless copies are never evicted: nothing else has their latest turns.

                .weigher((String fingerprint, Copy copy) -> copy.unsharedSince == SHARED ? copy.memory() : 0)
                .expireAfter(
                        Expiry.writing((String fingerprint, Copy copy) -> Duration.ofMillis(copy.terms.ttlMillis())))
                .executor(Runnable::run)
                .<String, Copy>removalListener((fingerprint, copy, cause) -> {
                    if (copy != null && copy.unsharedSince != SHARED) {
                        unshared.release(copy.session.tenant(), copy.memory());
                    }
                })
                .build();
    }

    @Override
    public Mono<Lease> begin(SessionKey session, Terms terms) {
        return Mono.defer(() -> {
            CopyLease lease = new CopyLease(session, terms);
            if (running.putIfAbsent(session.fingerprint(), lease) != null) {
                return Mono.error(HistoryRefusals.BUSY.toException());
            }
            return shared.begin(session, terms)
                    .doOnNext(held -> lease.held = held)
                    .flatMap(held -> withUnshared(session, held.kept()))
                    .transform(found -> orCopy(session, found))
                    .<Lease>map(kept -> {
                        lease.kept = kept;
                        return lease;
                    })
                    .doOnError(failure -> lease.release());
        });
    }

    @Override
    public Mono<PackedTranscript> read(SessionKey session) {
        return orCopy(session, shared.read(session).flatMap(stored -> withUnshared(session, stored)));
    }

    private Mono<PackedTranscript> orCopy(SessionKey session, Mono<PackedTranscript> found) {
        return found.onErrorResume(failure -> HistoryRefusals.is(failure, HistoryRefusals.AWAY), failure -> {
            Copy copy = copies.getIfPresent(session.fingerprint());
            return Mono.just(copy == null ? PackedTranscript.NONE : copy.packed);
        });
    }

    private Mono<PackedTranscript> withUnshared(SessionKey session, PackedTranscript stored) {
        Copy copy = copies.getIfPresent(session.fingerprint());
        if (copy == null || copy.unsharedSince == SHARED) {
            return Mono.just(stored);
        }
        return stored.bytes.length == 0
                ? Mono.just(copy.packed)
                : Histories.work(
                        stored.size() + copy.packed.size(),
                        () -> PackedTranscript.of(stored.unpack().merged(copy.packed.unpack(), copy.unsharedSince)));
    }

    /** Hands the shared store the turns that it lacks. A session that is busy, or still out of reach, waits. */
    public Mono<Void> writeBack() {
        copies.cleanUp();
        List<Copy> owed = copies.asMap().values().stream()
                .filter(copy -> copy.unsharedSince != SHARED)
                .toList();
        return Flux.fromIterable(owed)
                .flatMap(copy -> writeBack(copy).onErrorComplete(), WRITTEN_BACK_AT_ONCE)
                .then();
    }

    private Mono<Void> writeBack(Copy copy) {
        String fingerprint = copy.session.fingerprint();
        return shared.begin(copy.session, copy.terms)
                .flatMap(held -> withUnshared(copy.session, held.kept())
                        .flatMap(merged -> held.commit(merged)
                                .doOnSuccess(done -> copies.asMap()
                                        .replace(
                                                fingerprint, copy, new Copy(copy.session, copy.terms, merged, SHARED))))
                        .doOnTerminate(held::release));
    }

    private final class CopyLease implements Lease {
        private final SessionKey session;
        private final Terms terms;
        private final long begunAt = clock.epochMillis();
        private volatile @Nullable Lease held;
        private volatile PackedTranscript kept = PackedTranscript.NONE;

        CopyLease(SessionKey session, Terms terms) {
            this.session = session;
            this.terms = terms;
        }

        @Override
        public PackedTranscript kept() {
            return kept;
        }

        @Override
        public long room() {
            Lease lease = held;
            return lease == null ? kept.size() + unshared.spare(session.tenant(), terms) : lease.room();
        }

        @Override
        public Mono<Void> commit(PackedTranscript conversation) {
            Lease lease = held;
            Mono<Void> stored =
                    lease == null ? Mono.error(HistoryRefusals.AWAY.toException()) : lease.commit(conversation);
            return stored.doOnSuccess(
                            done -> copies.put(session.fingerprint(), new Copy(session, terms, conversation, SHARED)))
                    // A deletion is not promised until the shared store has it.
                    .onErrorResume(
                            failure -> conversation.size() > 0
                                    && !HistoryRefusals.is(failure, HistoryRefusals.TENANT_FULL)
                                    && running.get(session.fingerprint()) == this,
                            failure -> Mono.fromRunnable(() -> keepUnshared(conversation)))
                    .doOnTerminate(this::release);
        }

        private void keepUnshared(PackedTranscript conversation) {
            copies.asMap().compute(session.fingerprint(), (fingerprint, before) -> {
                Copy next = new Copy(
                        session,
                        terms,
                        conversation,
                        before == null ? begunAt : Math.min(begunAt, before.unsharedSince));
                long replaced = before == null || before.unsharedSince == SHARED ? 0 : before.memory();
                if (next.memory() - replaced > unshared.spare(session.tenant(), terms)) {
                    throw HistoryRefusals.TENANT_FULL.toException();
                }
                unshared.take(session.tenant(), next.memory());
                return next;
            });
        }

        @Override
        public void release() {
            Lease lease = held;
            if (lease != null) {
                lease.release();
            }
            running.remove(session.fingerprint(), this);
        }
    }
}
