package io.olc.session.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.ManualClock;
import io.olc.session.SessionKey;
import io.olc.state.StateDirectory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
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
    void memoryIsBounded() {
        LocalHistoryStore small = new LocalHistoryStore(clock, 200);
        write(small, session, TERMS, turns(0, "one")).block();
        assertRefused(write(small, session("b"), TERMS, turns(0, "two")), HistoryRefusals.MEMORY_FULL);
    }
}
