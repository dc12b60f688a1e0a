package io.olc.session.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.ManualClock;
import io.olc.session.SessionKey;
import io.olc.session.history.HistoryStore.Terms;
import io.olc.state.StateDirectory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalHistoryStoreTest extends HistoryStoreContract {
    private final ManualClock clock = new ManualClock(Instant.EPOCH);
    private final LocalHistoryStore store = new LocalHistoryStore(clock, 1 << 20);

    @Override
    HistoryStore store() {
        return store;
    }

    @Override
    HistoryStore other() {
        return store;
    }

    @Override
    void untilExpired(SessionKey expiring, long ttlMillis) {
        clock.advance(Duration.ofMillis(ttlMillis));
    }

    @Test
    void turnsAndDeletionsSurviveARestart(@TempDir Path directory) throws IOException {
        try (StateDirectory state = StateDirectory.open(directory, Map.of("history", store))) {
            write(store, session("b"), TERMS, turns(0, "deleted")).block();
            state.save();
            write(store, session("b"), TERMS, turns(0)).block();
            state.save();
            write(store, session, TERMS, sized(600)).block();
        }
        LocalHistoryStore restarted = new LocalHistoryStore(clock, 1 << 20);
        StateDirectory.open(directory, Map.of("history", restarted)).close();
        assertThat(texts(restarted.read(session).block())).isEqualTo(texts(sized(600)));
        HistoryStore.Lease deleted = restarted.begin(session("b"), TERMS).block();
        assertThat(texts(deleted.kept())).isEmpty();
        assertThat(deleted.room()).isEqualTo(400);
    }

    @Test
    void aTenantHoldsOnlyAsMuchAsItLeavesFree() {
        PackedTranscript twentieth = noise(50_000);
        assertThat(fill(store, "first", UNCAPPED, twentieth)).isEqualTo(10);
        assertThat(fill(store, "second", UNCAPPED, twentieth)).isEqualTo(5);
        write(store, session, UNCAPPED, turns(0, "one")).block();

        clock.advance(Duration.ofMinutes(1));
        assertThat(fill(store, "sole", new Terms(1L << 40, 60_000, true), twentieth))
                .isEqualTo(20);
    }

    @Test
    void whatManyTenantsLeftOpensWholeInTheSameMemory(@TempDir Path directory) throws IOException {
        List<SessionKey> sessions = IntStream.range(0, 5000)
                .mapToObj(i -> new SessionKey("t" + i, "a", "t" + i, false))
                .toList();
        try (StateDirectory state = StateDirectory.open(directory, Map.of("history", store))) {
            state.save();
            sessions.forEach(each ->
                    write(store, each, TERMS, sized(300)).onErrorComplete().block());
        }
        LocalHistoryStore restarted = new LocalHistoryStore(clock, 1 << 20);
        StateDirectory.open(directory, Map.of("history", restarted)).close();

        assertThat(sessions)
                .filteredOn(each -> restarted.read(each).block().size() > 0)
                .hasSizeBetween(1000, 1400)
                .allMatch(each -> store.read(each).block().size() > 0);
        clock.advance(Duration.ofMinutes(1));
        restarted.sweep();
        assertThat(fill(restarted, tenant, UNCAPPED, noise(50_000))).isEqualTo(10);
    }
}
