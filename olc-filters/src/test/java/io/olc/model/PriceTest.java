package io.olc.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.settings.LimitConfig;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class PriceTest {
    @Test
    void aCostIsTheExactOneRoundedUp() {
        var random = new SplittableRandom(7);
        for (int i = 0; i < 20_000; i++) {
            long input = upTo(random, 15);
            var price = new Price(input, random.nextLong(input + 1), upTo(random, 15), 0);
            long in = upTo(random, 11);
            long cached = random.nextLong(in + 1);
            long out = upTo(random, 11);
            BigDecimal exact = times(in - cached, price.input())
                    .add(times(cached, price.cachedInput()))
                    .add(times(out, price.output()))
                    .movePointLeft(6)
                    .setScale(0, RoundingMode.CEILING);
            assertThat(price.of(in, cached, out, 0))
                    .isEqualTo(exact.min(BigDecimal.valueOf(LimitConfig.MAX_AMOUNT))
                            .longValueExact());
        }
    }

    @Test
    void audioIsPricedByTheSecond() {
        assertThat(new Price(0, 0, 0, 6_000_000).of(Usage.ofAudio(90, false))).isEqualTo(9_000_000);
        assertThat(new Price(0, 0, 0, 10_000_000).of(Usage.ofAudio(1, false))).isEqualTo(166_667);
    }

    @Test
    void absurdCountsNeverGiveMoneyBack() {
        var price = new Price(999_999, 999_999, 999_999, 1);
        assertThat(price.of(Long.MAX_VALUE, 5, Long.MAX_VALUE, 0)).isPositive();
        assertThat(price.of(0, 0, 0, Long.MAX_VALUE)).isEqualTo(LimitConfig.MAX_AMOUNT);
        assertThat(new Price(2_000_000, 1_000_000, 0, 0).of(10, 50, 0, 0)).isEqualTo(10);
    }

    private static long upTo(SplittableRandom random, int digits) {
        return (long) Math.pow(10, random.nextDouble(digits));
    }

    private static BigDecimal times(long count, long price) {
        return BigDecimal.valueOf(count).multiply(BigDecimal.valueOf(price));
    }
}
