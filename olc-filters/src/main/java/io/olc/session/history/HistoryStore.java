package io.olc.session.history;

import io.olc.session.SessionKey;
import reactor.core.publisher.Mono;

/** Where conversations are kept. Whatever fails, fails with a refusal for the client. */
public interface HistoryStore {
    /** @param soleTenant whether there is no other tenant to leave room for */
    record Terms(long maxTenantBytes, long ttlMillis, boolean soleTenant) {}

    /** The sole right to change a conversation. */
    interface Lease {
        PackedTranscript kept();

        /** The size to which the tenant's cap and share let the conversation grow when the lease began. */
        long room();

        /** Replaces the conversation and ends the lease. To repeat it changes nothing. */
        Mono<Void> commit(PackedTranscript conversation);

        /** Ends the lease, if it has not ended. This replica's next {@link #begin} finds it free. */
        void release();
    }

    /** Must not be cancelled, or nobody would release the lease. */
    Mono<Lease> begin(SessionKey session, Terms terms);

    Mono<PackedTranscript> read(SessionKey session);
}
