package io.olc.model;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DurationsTest {
    @ParameterizedTest
    @CsvSource({
        "0,0s",
        "999,999ms",
        "1000,1s",
        "1001,1.1s",
        "59901,1m0s",
        "60001,1m1s",
        "3599001,1h0m0s",
        "90061000,25h1m1s"
    })
    void roundsUp(long millis, String text) {
        assertThat(Durations.format(millis)).isEqualTo(text);
    }
}
