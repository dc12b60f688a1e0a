package io.olc.session.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.olc.llm.Api;
import io.olc.model.Clock;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import io.olc.session.SessionKey;
import io.olc.session.history.HistoryStore.Lease;
import io.olc.session.history.HistoryStore.Terms;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.zip.DeflaterOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** What every store does. */
abstract class HistoryStoreContract {
    static final Terms TERMS = new Terms(1000, 60_000, false);
    static final Terms UNCAPPED = new Terms(1L << 40, 60_000, false);

    String tenant;
    SessionKey session;

    @BeforeEach
    void newTenant() {
        tenant = UUID.randomUUID().toString();
        session = session("a");
    }

    abstract HistoryStore store();

    /** Another replica's view of the same conversations. */
    abstract HistoryStore other();

    abstract void untilExpired(SessionKey expiring, long ttlMillis);

    SessionKey session(String id) {
        return new SessionKey(tenant, id, tenant + id, false);
    }

    /** A turn for each text, with an id made from it. */
    static PackedTranscript turns(long at, String... texts) {
        List<Transcript.Entry> turns = Arrays.stream(texts)
                .map(text -> new Transcript.Entry(text.hashCode(), at, false, text.getBytes(UTF_8)))
                .toList();
        return PackedTranscript.of(new Transcript(Api.CHAT, at, 1000, new byte[0], turns));
    }

    static PackedTranscript sized(int bytes) {
        return turns(0, "x".repeat(bytes - PackedTranscript.OVERHEAD_BYTES));
    }

    static List<String> texts(PackedTranscript packed) {
        return packed.unpack().turns().stream()
                .map(turn -> new String(turn.messages(), UTF_8))
                .toList();
    }

    static Mono<Void> write(HistoryStore store, SessionKey key, Terms terms, PackedTranscript packed) {
        return store.begin(key, terms).flatMap(lease -> lease.commit(packed));
    }

    static void assertRefused(Mono<?> step, Refusal why) {
        assertThatThrownBy(step::block).hasMessage(why.message());
    }

    @Test
    void aCommitIsWhatTheNextTurnFindsAndCanBeRepeated() {
        Lease first = store().begin(session, TERMS).block();
        assertThat(texts(first.kept())).isEmpty();
        first.commit(turns(0, "one")).block();
        first.commit(turns(0, "one")).block();
        first.release();
        assertThat(texts(other().begin(session, TERMS).block().kept())).containsExactly("one");
        assertThat(texts(store().read(session("b")).block())).isEmpty();
    }

    @Test
    void oneTurnRunsAtATimeAndAReleaseComesBeforeTheNext() {
        for (int i = 0; i < 20; i++) {
            Lease lease = store().begin(session, TERMS).block();
            assertRefused(store().begin(session, TERMS), HistoryRefusals.BUSY);
            assertRefused(other().begin(session, TERMS), HistoryRefusals.BUSY);
            lease.release();
        }
    }

    @Test
    void aFormerHolderNeitherCommitsNorReleases() {
        Lease former = store().begin(session, TERMS).block();
        former.release();
        Lease present = store().begin(session, TERMS).block();
        assertRefused(former.commit(turns(0, "stale")), HistoryRefusals.LAPSED);
        former.release();
        assertRefused(other().begin(session, TERMS), HistoryRefusals.BUSY);
        present.commit(turns(0, "fresh")).block();
        assertThat(texts(other().read(session).block())).containsExactly("fresh");
    }

    @Test
    void theTenantsCapHoldsAndShrinkingFreesIt() {
        Lease early = other().begin(session("b"), TERMS).block();
        write(store(), session, TERMS, sized(600)).block();
        assertRefused(early.commit(sized(401)), HistoryRefusals.TENANT_FULL);
        write(other(), session("b"), TERMS, sized(400)).block();
        write(store(), new SessionKey("other" + tenant, "a", "other" + tenant, false), TERMS, sized(1000))
                .block();
        write(store(), session, TERMS, turns(0)).block();
        assertThat(store().begin(session("c"), TERMS).block().room()).isEqualTo(600);
    }

    @Test
    void anExpiredSessionIsGoneAndFreesTheCap() {
        write(store(), session, new Terms(1000, 100, false), sized(600)).block();
        write(store(), session("b"), TERMS, sized(300)).block();
        untilExpired(session, 100);
        assertThat(texts(store().read(session).block())).isEmpty();
        assertThat(store().begin(session("c"), TERMS).block().room()).isEqualTo(700);
    }

    /** Random, so that it takes its size in any store. */
    static PackedTranscript noise(int bytes) {
        byte[] messages = new byte[bytes];
        new Random(bytes).nextBytes(messages);
        return PackedTranscript.of(
                new Transcript(Api.CHAT, 0, 1000, new byte[0], List.of(new Transcript.Entry(1, 0, false, messages))));
    }

    /** Stores new sessions until one is refused, and counts them. */
    static int fill(HistoryStore store, String tenant, Terms terms, PackedTranscript each) {
        for (int i = 0; i < 10_000; i++) {
            try {
                write(store, new SessionKey(tenant, "s" + i, tenant + "s" + i, false), terms, each)
                        .block();
            } catch (RefusedException e) {
                assertThat(e.refusal()).isEqualTo(HistoryRefusals.TENANT_FULL);
                return i;
            }
        }
        throw new AssertionError("the store never filled");
    }

    /** As version 0.1.0 packed it: no blocks, and nothing after the turns. */
    private static PackedTranscript unowned(String text) throws IOException {
        var packed = new ByteArrayOutputStream();
        packed.write(ByteBuffer.allocate(12)
                .putLong(text.length() + PackedTranscript.OVERHEAD_BYTES)
                .array());
        try (var rest = new DataOutputStream(new DeflaterOutputStream(packed))) {
            rest.writeUTF("CHAT");
            // The time and the window; no system message; one turn, with its id, time and link.
            rest.write(ByteBuffer.allocate(37)
                    .putLong(0)
                    .putLong(1000)
                    .putInt(0)
                    .putInt(1)
                    .array());
            PackedTranscript.write(rest, text.getBytes(UTF_8));
        }
        return new PackedTranscript(packed.toByteArray());
    }

    @Test
    void whatHasNoOwnerGoesToTheFirstWhoContinuesIt() throws IOException {
        HistoryStore first = new AdoptingHistoryStore(store(), Clock.SYSTEM);
        HistoryStore second = new AdoptingHistoryStore(other(), Clock.SYSTEM);
        SessionKey alice = new SessionKey(tenant, "a", tenant + "alice", true);
        SessionKey bob = new SessionKey(tenant, "a", tenant + "bob", true);
        write(store(), alice.ofTenant(), TERMS, unowned("old")).block();
        assertThat(texts(first.read(bob).block())).containsExactly("old");
        first.begin(bob, TERMS).block().release();

        Lease lease = first.begin(alice, TERMS).block();
        assertThat(texts(lease.kept())).containsExactly("old");
        assertRefused(second.begin(bob, TERMS), HistoryRefusals.BUSY);
        lease.commit(turns(0, "old", "new")).block();

        assertThat(texts(second.read(alice).block())).containsExactly("old", "new");
        assertThat(texts(second.read(alice.ofTenant()).block())).isEmpty();
        assertThat(texts(second.begin(bob, TERMS).block().kept())).isEmpty();
    }
}
