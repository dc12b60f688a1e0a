package io.olc.bench.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TraceTest {
    private static final List<Arrival> CALLS =
            List.of(new Arrival(Duration.ZERO, 300, 40), new Arrival(Duration.ofMillis(1_500), 20, 1));

    @TempDir
    Path directory;

    private List<Arrival> read(String text) throws IOException {
        return Trace.read(Files.writeString(directory.resolve("trace"), text));
    }

    @Test
    void azure() throws IOException {
        assertThat(read("""
                TIMESTAMP,ContextTokens,GeneratedTokens
                2023-01-01 23:59:59.0000000,300,40
                2023-01-02 00:00:00.5000000,20,1
                """)).isEqualTo(CALLS);
    }

    @Test
    void mooncake() throws IOException {
        assertThat(read("""
                {"timestamp": 1600, "input_length": 20, "output_length": 1, "hash_ids": [1]}
                {"timestamp": 100, "input_length": 300, "output_length": 40, "hash_ids": [0]}
                """))
                .containsExactly(
                        new Arrival(Duration.ZERO, 300, 40, List.of(0L)),
                        new Arrival(Duration.ofMillis(1_500), 20, 1, List.of(1L)));
    }

    @Test
    void aBadLineIsNamed() {
        assertThatThrownBy(() -> read("TIMESTAMP,ContextTokens,GeneratedTokens\nyesterday,1,2\n"))
                .hasMessageEndingWith("trace:2: not a line of an Azure or Mooncake trace");
    }
}
