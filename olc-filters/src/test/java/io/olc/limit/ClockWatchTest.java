package io.olc.limit;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.ManualClock;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ClockWatchTest {
    private final ManualClock clock = new ManualClock(Instant.parse("2027-01-10T00:00:00Z"));
    private final ClockWatch watch = new ClockWatch(clock);

    private long in(Duration time) {
        return clock.epochMillis() + time.toMillis();
    }

    @Test
    void aPeriodThatWasSeenToEndIsOverAMinuteLater() {
        long end = in(Duration.ofHours(1));
        clock.advance(Duration.ofMinutes(61));
        assertThat(watch.isOver(end)).isFalse();
        clock.advance(Duration.ofSeconds(1));
        assertThat(watch.isOver(end)).isTrue();
        assertThat(watch.jumps()).isZero();
    }

    @Test
    void aJumpIsBelievedAfterADay() {
        long end = in(Duration.ofDays(20));
        clock.jump(Duration.ofDays(40));
        assertThat(watch.isOver(end)).isFalse();
        clock.advance(Duration.ofHours(24));
        assertThat(watch.isOver(end)).isFalse();
        clock.advance(Duration.ofHours(1));
        assertThat(watch.isOver(end)).isTrue();
        assertThat(watch.jumps()).isOne();
    }

    @Test
    void aJumpThatEndsAPeriodEarlyDoesNotCount() {
        long end = in(Duration.ofHours(1));
        clock.jump(Duration.ofMinutes(50));
        clock.advance(Duration.ofMinutes(20));
        assertThat(watch.isOver(end)).isFalse();
    }

    @Test
    void theTimeAtTheStartIsBelievedAfterADay() {
        long end = in(Duration.ofDays(-5));
        assertThat(watch.isOver(end)).isFalse();
        clock.advance(Duration.ofHours(25));
        assertThat(watch.isOver(end)).isTrue();
    }
}
