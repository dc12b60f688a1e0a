package io.olc.usage;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SeenCallsTest {
    @Test
    void whenFullItStillKnowsWhatItHasAndCountsWhatItCannotKeep() {
        SeenCalls seen = new SeenCalls(2);

        assertThat(Stream.of("a", "a", "b", "c", "b", "c").filter(seen::add)).containsExactly("a", "b", "c", "c");
        assertThat(seen.forgotten()).isEqualTo(2);
    }
}
