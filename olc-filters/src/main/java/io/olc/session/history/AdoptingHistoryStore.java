package io.olc.session.history;

import io.olc.model.Clock;
import io.olc.session.SessionKey;
import reactor.core.publisher.Mono;

/**
 * Gives a conversation that version 0.1.0 kept for a whole tenant to the first user who continues it. What the tenant's
 * keys have stored or continued since is theirs.
 */
record AdoptingHistoryStore(HistoryStore store, Clock clock) implements HistoryStore {
    @Override
    public Mono<PackedTranscript> read(SessionKey session) {
        return store.read(session)
                .flatMap(own -> mayAdopt(session, own)
                        ? store.read(session.ofTenant())
                                .filterWhen(AdoptingHistoryStore::unowned)
                                .defaultIfEmpty(own)
                        : Mono.just(own));
    }

    @Override
    public Mono<Lease> begin(SessionKey session, Terms terms) {
        return store.begin(session, terms)
                .flatMap(own -> mayAdopt(session, own.kept())
                        ? takeUnowned(session.ofTenant(), terms)
                                .<Lease>map(former -> new Adoption(own, former, clock))
                                .defaultIfEmpty(own)
                                .doOnError(failure -> own.release())
                        : Mono.just(own));
    }

    private static boolean mayAdopt(SessionKey session, PackedTranscript own) {
        return session.personal() && own.bytes.length == 0;
    }

    /** Looks first, so that a user never makes a key's session busy. */
    private Mono<Lease> takeUnowned(SessionKey session, Terms terms) {
        return store.read(session)
                .filterWhen(AdoptingHistoryStore::unowned)
                .flatMap(found -> store.begin(session, terms))
                .flatMap(lease -> unowned(lease.kept())
                        .filter(still -> still)
                        .map(still -> lease)
                        .doOnError(failure -> lease.release())
                        .switchIfEmpty(Mono.fromRunnable(lease::release)));
    }

    private static Mono<Boolean> unowned(PackedTranscript conversation) {
        return Histories.work(conversation.size(), conversation::unowned);
    }

    /** Holds both sessions, so that only one user adopts, and a turn that fails adopts nothing. */
    private record Adoption(Lease own, Lease former, Clock clock) implements Lease {
        @Override
        public PackedTranscript kept() {
            return former.kept();
        }

        @Override
        public long room() {
            return own.room();
        }

        @Override
        public Mono<Void> commit(PackedTranscript conversation) {
            Mono<Void> cleared = former.commit(PackedTranscript.of(Transcript.empty(clock.epochMillis())));
            // A turn that is stored must not be reported as failed, but a deletion that left the original must.
            return own.commit(conversation)
                    .then(conversation.size() > 0 ? cleared.onErrorComplete() : cleared)
                    .doOnError(failure -> release());
        }

        @Override
        public void release() {
            own.release();
            former.release();
        }
    }
}
