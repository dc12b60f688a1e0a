package io.olc.bench.peers;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.bench.report.Finding;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class RatioTargetsTest {
    private final Map<Contender, Double> figures =
            Map.of(Contender.OLC, 60.0, Contender.SMG, 100.0, Contender.LITELLM, 4_000.0);
    private final RatioTargets targets = new RatioTargets(peer -> Optional.ofNullable(figures.get(peer)));

    @Test
    void aCostIsComparedWithTheLowest() {
        assertThat(targets.atMost(0.5, "CPU", Contender::isLlmGateway).findings())
                .containsExactly(new Finding("CPU ÷ smg's", "0.600×", "≤ 0.500×", false));
    }

    @Test
    void aRateIsComparedWithTheHighest() {
        assertThat(targets.atLeast(2, "streams", Contender::isLlmGateway).findings())
                .containsExactly(new Finding("streams ÷ LiteLLM's", "0.015×", "≥ 2.000×", false));
    }

    @Test
    void aPeerThatDidNotRunGivesNoVerdict() {
        assertThat(targets.atMost(3, "CPU", Contender.NGINX::equals).findings()).isEmpty();
    }
}
