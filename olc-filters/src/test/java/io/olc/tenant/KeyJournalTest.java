package io.olc.tenant;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.olc.model.Clock;
import io.olc.model.Digests;
import io.olc.state.StateDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeyJournalTest {
    private StateDirectory state;

    private KeyJournal open(Path directory) throws IOException {
        var journal = new KeyJournal(new CreatedKeys(Clock.SYSTEM), () -> state.save("keys"));
        state = StateDirectory.open(directory, Map.of("keys", journal));
        return journal;
    }

    private static CreatedKey key(String secret) {
        return new CreatedKey(Digests.sha256Hex(secret), "a", Instant.EPOCH, null, null, null, null);
    }

    @Test
    void aKeyThatTheDiskDidNotTakeIsNeitherConfirmedNorInForce(@TempDir Path directory) throws IOException {
        KeyJournal journal = open(directory);
        journal.add(List.of(key("first")));
        Files.delete(directory.resolve("keys.a"));

        assertThatIOException().isThrownBy(() -> journal.add(List.of(key("lost"))));
        journal.add(List.of(key("later")));
        state.close();
        assertThatIOException().isThrownBy(() -> journal.add(List.of(key("too late"))));

        for (KeyJournal each : List.of(journal, open(directory))) {
            assertThat(each.keys().all().map(KnownKey::key)).containsExactlyInAnyOrder(key("first"), key("later"));
        }
        state.close();
    }
}
