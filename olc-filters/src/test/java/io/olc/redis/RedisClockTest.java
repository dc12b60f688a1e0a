package io.olc.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.Clock;
import org.junit.jupiter.api.Test;

class RedisClockTest {
    private static final long MS = 1_000_000;

    private long localMillis;
    private final RedisClock clock = new RedisClock(new Clock() {
        @Override
        public long epochMillis() {
            return 42;
        }

        @Override
        public long nanos() {
            return localMillis * MS;
        }
    });

    private void reading(long sentAt, long serverMillis, long receivedAt) {
        localMillis = receivedAt;
        clock.observe(serverMillis * MS, sentAt * MS);
    }

    @Test
    void keepsTheBestEstimateThatIsNotAhead() {
        assertThat(clock.epochMillis()).isEqualTo(42);
        reading(0, 50_001, 2);
        assertThat(clock.epochMillis()).isEqualTo(50_001);

        reading(1_000, 51_001, 1_400);
        assertThat(clock.epochMillis()).as("after a slow reply").isBetween(51_398L, 51_400L);

        reading(2_000, 47_001, 2_002);
        assertThat(clock.epochMillis()).as("after the server stepped back").isEqualTo(47_001);
    }
}
