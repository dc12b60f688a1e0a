package io.olc.rule;

import static io.olc.limit.TestLimits.generation;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.limit.Counter;
import io.olc.limit.Demand;
import io.olc.model.Unit;
import io.olc.model.settings.LimitConfig;
import io.olc.model.settings.Mode;
import io.olc.model.settings.Reset;
import io.olc.model.settings.RuleConfig;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RuleSetTest {
    private static final LimitConfig SLOT = new LimitConfig.Concurrency(1, Map.of(), null);

    private static List<Rule> rules(Mode mode, List<String> per, LimitConfig... limits) {
        RuleConfig config = new RuleConfig(
                "r", Map.of(), per, false, null, null, null, List.of(limits), false, Duration.ZERO, false);
        return new RuleSet(List.of(config), mode, ZoneOffset.UTC, signal -> Double.NaN, null).matching(tag -> null);
    }

    private static Counter counter(LimitConfig limit, List<String> per, Map<String, String> tags) {
        List<Counter> counters = new ArrayList<>();
        rules(Mode.ENFORCE, per, limit).get(0).addCounters(tags::get, Demand.ofInput(1), counters);
        return counters.get(0);
    }

    @Test
    void theGatewaysModeShadowsOrSkipsEveryRule() {
        assertThat(rules(Mode.ENFORCE, List.of())).extracting(Rule::shadow).containsExactly(false);
        assertThat(rules(Mode.SHADOW, List.of())).extracting(Rule::shadow).containsExactly(true);
        assertThat(rules(Mode.OFF, List.of())).isEmpty();
    }

    @Test
    void keysAndDeclaredTagsCountWithinTheirTenant() {
        Map<String, String> tags = Map.of("tenant", "search", "key", "k", "user", "ann", "model", "m", "ip", "::1");
        assertThat(List.of("tenant", "key", "user", "model", "ip"))
                .map(per -> counter(SLOT, List.of(per), tags).tenant())
                .containsExactly("search", "search", "search", "", "");
    }

    @Test
    void valuesNameOneCounterWhateverTheirOrderAndAreNotStored() {
        Counter counter = counter(SLOT, List.of("x", "y"), Map.of("x", "secret", "y", "z"));
        assertThat(counter.values()).doesNotContain("secret");
        assertThat(counter(SLOT, List.of("y", "x"), Map.of("x", "secret", "y", "z")))
                .isEqualTo(counter);
        assertThat(counter(SLOT, List.of("x", "y"), Map.of("x", "secre", "y", "tz")))
                .isNotEqualTo(counter);
        assertThat(counter(SLOT, List.of("x", "y"), Map.of()).values()).isEmpty();
    }

    @Test
    void anOverrideNamesValuesAsWrittenAndScalesTheBurst() {
        LimitConfig rate =
                new LimitConfig.Rate(Unit.TOKENS, 10, Duration.ofSeconds(1), 20, Map.of("search/m", 50L), null, "");
        List<String> per = List.of("tenant", "model");
        assertThat(counter(rate, per, Map.of("tenant", "search", "model", "m"))
                        .limit()
                        .describe())
                .isEqualTo("50 tokens every second (burst 100)");
        assertThat(counter(rate, per, Map.of("tenant", "m", "model", "search"))
                        .limit()
                        .amount())
                .isEqualTo(10);
    }

    @Test
    void aCallMeetsOnlyTheLimitsThatItCanAddTo() {
        LimitConfig[] limits = Arrays.stream(Unit.values())
                .map(unit -> new LimitConfig.Quota(unit, 1, Reset.DAY, Map.of(), 0, ""))
                .toArray(LimitConfig[]::new);
        Rule rule = rules(Mode.ENFORCE, List.of(), limits).get(0);
        assertThat(List.of(Demand.NO_TOKENS, Demand.ofInput(5), generation(5, 1, 5, false)))
                .map(demand -> {
                    List<Counter> counters = new ArrayList<>();
                    rule.addCounters(tag -> null, demand, counters);
                    return counters.size();
                })
                .containsExactly(1, 3, 4);
    }
}
