package io.olc.config.section;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.olc.config.TextSource;
import io.olc.model.Price;
import io.olc.model.Unit;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.LimitConfig;
import io.olc.model.settings.PricesConfig;
import io.olc.model.settings.Reset;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PriceSettingsTest {
    private static final String POOL =
            "pools: {p: {endpoints: http://gpu:8000, models: [big, small]}}\naliases: {best: big}\n";

    private static GatewayConfig read(String prices, String rule) {
        return TextSource.parse(POOL + "prices: " + prices + "\nrules: [{name: r, " + rule + "}]\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"1500", "1500.00", "1_500", "1.5k", "$1500", "1500 USD", "'usd 1500'"})
    void aBudgetMayBeTypedInManyWays(String typed) {
        GatewayConfig config = read(
                "{currency: usd, models: {'*': {input: .075, output: 1.250}}}",
                "limits: {spend: " + typed + ", reset: month, warn-at: 80 %}");
        assertThat(config.rules().get(0).limits())
                .containsExactly(
                        new LimitConfig.Quota(Unit.SPEND, 1_500_000_000_000L, Reset.MONTH, Map.of(), 0.8, "USD"));
        assertThat(config.prices().of("big").price()).isEqualTo(new Price(75_000_000, 75_000_000, 1_250_000_000, 0));
    }

    @Test
    void anExactNameWinsAndThenTheGlobThatSpellsOutMost() {
        PricesConfig prices = read(
                        "{currency: EUR, models: {'*': {input: 2}, 'b*': {input: 1}, big: {input: 3}}}",
                        "priority: batch")
                .prices();
        assertThat(Stream.of("bug", "small", "big")
                        .map(model -> prices.of(model).price().input() / 1_000_000_000))
                .containsExactly(1L, 2L, 3L);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {currency: dollars, models: {big: {input: 1}}}                  | ISO 4217
            {models: {big: {input: 1}}}                                     | currency
            {currency: USD, models: {big: {input: -1}}}                     | is not an amount
            {currency: USD, models: {big: {input: '0,20'}}}                 | is not an amount
            {currency: USD, models: {big: {input: €1}}}                     | in the currency of prices
            {currency: USD, models: {big: {input: 0.0000000001}}}           | at most 9 decimals
            {currency: USD, models: {big: {output: 1}}}                     | needs
            {currency: USD, models: {big: {input: 1, cached-input: 2}}}     | is more than input
            {currency: USD, models: {best: {input: 1}}}                     | is an alias
            {currency: USD, models: {Big: {input: 1}}}                      | letter case
            {currency: USD, models: {'bi?': {input: 1}}}                    | only wildcard
            """)
    void aBadPriceIsAnErrorOnItsLine(String prices, String words) {
        assertThatThrownBy(() -> read(prices, "priority: batch"))
                .hasMessageContaining(":3: prices")
                .hasMessageContaining(words);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            limits: {spend: 5, reset: day}                                       | no price: big
            match: {model: best}, limits: {spend: 5, reset: day}                 | no price: big
            match: {model: small}, limits: {spend: 2M, reset: day}               | up to 1000000
            match: {model: small}, limits: {spend: 1.000, reset: day}            | is not an amount
            limits: {tokens: 5, reset: day, warn-at: 80}                         | such as 80%
            limits: {tokens: 5, every: 1m, warn-at: 80%}                         | applies to a quota
            """)
    void aBadBudgetIsAnErrorOnItsLine(String rule, String words) {
        assertThatThrownBy(() -> read("{currency: USD, models: {small: {input: 1, output: 1}}}", rule))
                .hasMessageContaining(":4: rules")
                .hasMessageContaining(words);
    }

    @Test
    void spendNeedsPricesAndAHookIsNeverQuoted() {
        assertThatThrownBy(() -> TextSource.parse(POOL
                        + "rules: [{name: r, limits: {spend: 5, reset: day}}]\nnotify: {url: 'hooks.example/T0P'}"))
                .hasMessageContaining("needs a \"prices\" section")
                .hasMessageContaining(":4: notify.url")
                .hasMessageNotContaining("T0P");
    }
}
