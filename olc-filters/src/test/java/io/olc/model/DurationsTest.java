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

    @ParameterizedTest
    @CsvSource({
        "0,0 seconds",
        "250,250 milliseconds",
        "1000,1 second",
        "1001,1.1 seconds",
        "9950,10 seconds",
        "19900,20 seconds",
        "59901,1 minute",
        "60001,1 minute 1 second",
        "3599001,1 hour",
        "7500000,2 hours 5 minutes",
        "90061000,1 day 2 hours",
        "2591450000,30 days"
    })
    void speaksAWaitThatIsLongEnough(long millis, String text) {
        assertThat(Durations.spoken(millis)).isEqualTo(text);
    }

    @ParameterizedTest
    @CsvSource({"1000,second", "60000,minute", "300000,5 minutes", "630000,10 minutes 30 seconds"})
    void neverRoundsALimitsPeriod(long millis, String text) {
        assertThat(Durations.period(millis)).isEqualTo(text);
    }
}
