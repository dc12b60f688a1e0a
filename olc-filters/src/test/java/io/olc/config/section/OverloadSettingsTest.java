package io.olc.config.section;

import static io.olc.config.TextSource.parse;
import static io.olc.config.TextSource.problems;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.Priority;
import io.olc.model.settings.AdaptiveConfig;
import io.olc.model.settings.Admission;
import io.olc.model.settings.AliasConfig;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.LimitConfig;
import io.olc.model.settings.PoolConfig;
import io.olc.model.settings.PoolSignal;
import io.olc.model.settings.QueueConfig;
import io.olc.model.settings.QueueConfig.LatencyTargets;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OverloadSettingsTest {
    private static final String POOL = "pools: {p: {endpoints: http://vllm, models: [big, small]}}\n";

    @Test
    void readsPools() {
        GatewayConfig config = parse("""
                pools:
                  a: {endpoints: [dns+http://a, DNS+HTTPS://a/v1], concurrency: 1k, heartbeat: 15s, max-wait: {batch: 0s}}
                  b: {endpoints: http://b, concurrency: Unlimited}
                """);
        PoolConfig pool = config.pools().get(0);
        assertThat(pool.endpoints()).map(URI::toString).containsExactly("dns+http://a:80", "dns+https://a:443");
        assertThat(pool.heartbeat()).hasSeconds(15);
        assertThat(pool.queue().concurrency()).isEqualTo(new QueueConfig.Fixed(1000));
        assertThat(pool.queue().maxWait()).isEqualTo(Map.of(Priority.BATCH, Duration.ZERO));
        assertThat(config.pools().get(1).queue()).isEqualTo(QueueConfig.UNLIMITED);
    }

    @Test
    void readsTargetsAndTheCachesSize() {
        List<PoolConfig> pools = parse("""
                pools:
                  a: {endpoints: http://a, targets: {first-token: 1s, token-gap: 50ms}, kv-tokens: 2M, heartbeat: off}
                  b: {endpoints: http://b, targets: {token-gap: 1s}}
                """).pools();
        assertThat(pools)
                .map(pool -> pool.queue().targets())
                .containsExactly(
                        new LatencyTargets(Duration.ofSeconds(1), Duration.ofMillis(50)),
                        new LatencyTargets(Duration.ofSeconds(3), Duration.ofSeconds(1)));
        assertThat(pools).map(pool -> pool.queue().kvTokens()).containsExactly(2_000_000L, null);
        assertThat(pools).map(PoolConfig::heartbeat).containsExactly(PoolConfig.NO_HEARTBEAT, null);
    }

    @Test
    void readsAliasesTenantsAndRules() {
        GatewayConfig config = parse(POOL + """
                aliases: {"gpt-*": big, chat: {split: {big: 9, small: 0}, fallback: small}}
                tenants: {a: {keys: k, priority: Batch, weight: 0.5}}
                rules:
                  - {name: first, priority: interactive}
                  - name: second
                    admission: {deny-when: {pool: p, signal: in-flight, above: 0}}
                    limits: {concurrency: 500, adaptive: {pool: p, signal: kv-usage, target: 0.8, ki: 0.1}}
                """);
        assertThat(config.aliases())
                .containsExactly(
                        new AliasConfig("gpt-*", Map.of("big", 1L), null),
                        new AliasConfig("chat", Map.of("big", 9L, "small", 0L), "small"));
        assertThat(config.tenants().get(0).priority()).isEqualTo(Priority.BATCH);
        assertThat(config.tenants().get(0).weight()).isEqualTo(0.5);
        assertThat(config.rules().get(0).priority()).isEqualTo(Priority.INTERACTIVE);
        assertThat(config.rules().get(1).admission())
                .isEqualTo(new Admission.DenyWhen(new PoolSignal("p", PoolSignal.Kind.IN_FLIGHT), 0));
        var law = new AdaptiveConfig(new PoolSignal("p", PoolSignal.Kind.KV_USAGE), 0.8, 5, 500, null, 0.1, null);
        assertThat(config.rules().get(1).limits()).containsExactly(new LimitConfig.Concurrency(500, Map.of(), law));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ", models: []"})
    void anAliasMayNameWhatAPoolLearns(String models) {
        assertThat(parse("pools: {p: {endpoints: http://vllm" + models + "}}\naliases: {a: any}")
                        .aliases())
                .hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            aliases: {a: smal}                          | did you mean "small"
            aliases: {a: big, b: a}                     | does not name a pool's model
            aliases: {a: {split: {big: 0}}}             | a weight above 0
            aliases: {a: {split: {big: 2M}}}            | a weight from 0 to
            aliases: {a: {split: big, fallback: big}}   | stands in for
            tenants: {a: {keys: k, weight: NaN}}        | a number from 0.001
            rules: {name: r, admission: {deny-when: {pool: q, signal: waiting, above: 1}}}   | does not name a pool
            rules: {name: r, admission: {deny-when: {pool: p, signal: kv-usage, above: 80}}} | a number from 0 to 1
            rules: {name: r, admission: {deny-when: {pool: p, signal: kv-usage, above: 1}}}  | never fires
            rules: {name: r, limits: {concurrency: 4, adaptive: {pool: p, signal: running}}} | needs "target"
            rules: {name: r, limits: {concurrency: 4, adaptive: {pool: p, signal: running, target: 1, min: 5}}} | min is above max
            """)
    void namesTheOneMistake(String line, String message) {
        assertThat(problems(POOL + line)).singleElement().asString().contains(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            http://vllm                                      | expected
            {endpoints: http://vllm, concurrency: 0}         | from 1 to
            {endpoints: http://vllm, concurrency: adaptiv}   | did you mean "adaptive"
            {endpoints: http://vllm, max-wait: {batch: 5}}   | a duration with a unit
            {endpoints: http://vllm, heartbeat: 0s}          | off, or a duration from 1ms
            {endpoints: http://vllm, heartbeat: false}       | off, or a duration
            {endpoints: http://vllm, kv-tokens: 0}           | from 1 to
            {endpoints: http://vllm, kv-tokens: 40GiB}       | a count
            {endpoints: http://vllm, targets: {token-gap: 5}} | a duration with a unit
            {endpoints: http://vllm, targets: {first-token: 0s}} | from 1ms
            {endpoints: http://vllm, targets: {first-tokn: 1s}} | did you mean "first-token"
            """)
    void aBadPoolIsNotBlamedOnItsAliases(String pool, String message) {
        assertThat(problems("pools: {p: " + pool + "}\naliases: {a: big}"))
                .singleElement()
                .asString()
                .contains(message);
    }
}
