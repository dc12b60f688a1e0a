package io.olc.config.yaml;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpiryTest {
    @ParameterizedTest
    @CsvSource({
        "2030-06-30, 2030-06-30T00:00:00Z",
        "2030-06-30T17:00+02:00, 2030-06-30T15:00:00Z",
        "2030-06-30 17:00, 2030-06-30T17:00:00Z",
        "2030-06-30 17:00:05 -05:00, 2030-06-30T22:00:05Z",
        "2030-06-30t17:00:00.000z, 2030-06-30T17:00:00Z",
        "1.5d, 2030-01-02T12:00:00Z"
    })
    void isReadAsPeopleTypeIt(String typed, Instant meant) {
        assertThat(Expiry.after(Instant.parse("2030-01-01T00:00:00Z"), "expires", typed))
                .isEqualTo(meant);
    }
}
