package io.olc.usage;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class OutputRatesTest {
    @Test
    void eachModelsRateIsAssumedUntilItIsMeasured() {
        OutputRates rates = new OutputRates();
        rates.learn("fast", 200, 2_000_000_000L);
        assertThat(rates.tokensIn("fast", 3_000_000_000L)).isEqualTo(300);
        assertThat(rates.tokensIn("new", 3_000_000_000L)).isEqualTo(60);
    }
}
