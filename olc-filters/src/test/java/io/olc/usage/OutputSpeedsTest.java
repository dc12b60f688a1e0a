package io.olc.usage;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class OutputSpeedsTest {
    private static final long SECOND = 1_000_000_000L;

    private final OutputSpeeds speeds = new OutputSpeeds();

    @Test
    void eachModelHasItsOwnSpeedOnceOneIsSeen() {
        speeds.learn("m", "a", 300, 2 * SECOND);

        assertThat(speeds.tokensIn("m", 10 * SECOND)).isEqualTo(1500);
        assertThat(speeds.tokensIn("other", 10 * SECOND)).isEqualTo(200);
    }

    @Test
    void oddCallsDoNotMoveIt() {
        speeds.learn("m", "honest", 100, SECOND);
        for (int i = 0; i < 1000; i++) {
            speeds.learn("m", "honest", 1, 5 * SECOND);
            speeds.learn("m", "odd", 100, 50 * SECOND);
        }

        assertThat(speeds.tokensIn("m", SECOND)).isEqualTo(100);
    }
}
