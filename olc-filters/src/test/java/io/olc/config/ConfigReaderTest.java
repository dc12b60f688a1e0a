package io.olc.config;

import static io.olc.config.TextSource.POOL;
import static io.olc.config.TextSource.SECRET;
import static io.olc.config.TextSource.parse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.olc.model.Cidr;
import io.olc.model.Digests;
import io.olc.model.Unit;
import io.olc.model.settings.Address;
import io.olc.model.settings.Admission;
import io.olc.model.settings.BackendTls;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.IdentityConfig;
import io.olc.model.settings.LimitConfig;
import io.olc.model.settings.Mode;
import io.olc.model.settings.PoolConfig;
import io.olc.model.settings.QueueConfig;
import io.olc.model.settings.Reset;
import io.olc.model.settings.RouteConfig;
import io.olc.model.settings.RuleConfig;
import io.olc.model.settings.Secret;
import io.olc.model.settings.TagSource;
import io.olc.model.settings.TenantConfig;
import io.olc.model.settings.UsageLogTarget;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.io.ByteArrayResource;

class ConfigReaderTest {
    @Test
    void fillsInDefaults() {
        GatewayConfig config = parse(POOL);
        var pool = new PoolConfig(
                "llama",
                List.of(URI.create("http://vllm:8000")),
                List.of(),
                null,
                PoolConfig.Timeouts.DEFAULT,
                true,
                QueueConfig.DEFAULT,
                null,
                BackendTls.DEFAULT,
                Set.of(),
                false);
        assertThat(config)
                .isEqualTo(new GatewayConfig(
                        "olc.yaml",
                        Digests.sha256Hex(POOL).substring(0, 12),
                        new Address("127.0.0.1", 8080),
                        new Address("127.0.0.1", 9090),
                        null,
                        Mode.ENFORCE,
                        ZoneId.of("UTC"),
                        Path.of("./olc-data"),
                        new UsageLogTarget.Stdout(),
                        List.of(),
                        32 << 20,
                        Duration.ofMinutes(10),
                        List.of(pool),
                        List.of(),
                        List.of(),
                        List.of(),
                        Map.of(),
                        List.of(),
                        List.of(),
                        null,
                        null,
                        IdentityConfig.NONE,
                        null,
                        List.of(),
                        GatewayConfig.Tracing.UNSET,
                        null,
                        null));
    }

    @Test
    void readsSettingsAsWindowsSavesThem() {
        GatewayConfig config = parse("\uFEFF" + (POOL + """
                listen: "[::]:0"
                admin: {listen: "localhost:0"}
                mode: OFF
                usage-log: off
                time-zone: europe/berlin
                state-dir: /var/olc
                trusted-proxies: 10.0.0.0/8
                max-body: 1.5 MiB
                drain: 0s
                tags: {người: [{header: X-User}, {body: /user}]}
                record-tags: người
                """).replace("\n", "\r\n"));
        assertThat(config)
                .isEqualTo(new GatewayConfig(
                        "olc.yaml",
                        config.hash(),
                        new Address("::", 0),
                        new Address("localhost", 0),
                        null,
                        Mode.OFF,
                        ZoneId.of("Europe/Berlin"),
                        Path.of("/var/olc"),
                        new UsageLogTarget.Off(),
                        List.of(Cidr.parse("10.0.0.0/8")),
                        3 << 19,
                        Duration.ZERO,
                        parse(POOL).pools(),
                        List.of(),
                        List.of(),
                        List.of(),
                        Map.of(
                                "người",
                                List.of(
                                        new TagSource(TagSource.Kind.HEADER, "X-User"),
                                        new TagSource(TagSource.Kind.BODY, "/user"))),
                        List.of("người"),
                        List.of(),
                        null,
                        null,
                        IdentityConfig.NONE,
                        null,
                        List.of(),
                        GatewayConfig.Tracing.UNSET,
                        null,
                        null));
    }

    @ParameterizedTest
    @CsvSource({
        "http://host:8000/, http://host:8000",
        "http://host:8000/v1, http://host:8000",
        "HTTPS://Host/llm/v1/, https://host:443/llm",
        "http://v1, http://v1:80",
        "http://[::1]:8000/apiv1, http://[::1]:8000/apiv1"
    })
    void tidiesEndpoints(String typed, URI expected) {
        assertThat(parse("pools: {a: {endpoints: '" + typed + "'}}")
                        .pools()
                        .get(0)
                        .endpoints())
                .containsExactly(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "100000, 100000, 250ms, PT0.25S",
        "100_000, 100000, 1h30m, PT90M",
        "100K, 100000, Minute, PT1M",
        "1.5M, 1500000, 1.5s, PT1.5S",
        "1e+06, 1000000, 366d, P366D",
        "010, 10, 2 hours, PT2H",
        "2B, 2000000000, 1MS, PT0.001S"
    })
    void readsCountsAndDurations(String count, long amount, String every, Duration period) {
        assertThat(rule("limits: {tokens: %s, every: %s}".formatted(count, every))
                        .limits())
                .containsExactly(new LimitConfig.Rate(Unit.TOKENS, amount, period, amount, Map.of(), null, ""));
    }

    @Test
    void readsEveryKindOfLimit() {
        RuleConfig rule = rule("""
                mode: Shadow, admission: allow, message: Slow down, per: [model, method], limits: [
                  {requests: 10, every: 1s, burst: 20}, {concurrency: 8},
                  {output-tokens: 5M, reset: Month, overrides: {meta/llama/post: 8M}}]""");
        assertThat(rule)
                .isEqualTo(new RuleConfig(
                        "r",
                        Map.of(),
                        List.of("model", "method"),
                        true,
                        new Admission.Allow(),
                        "Slow down",
                        null,
                        List.of(
                                new LimitConfig.Rate(Unit.REQUESTS, 10, Duration.ofSeconds(1), 20, Map.of(), null, ""),
                                new LimitConfig.Concurrency(8, Map.of(), null),
                                new LimitConfig.Quota(
                                        Unit.OUTPUT_TOKENS,
                                        5_000_000,
                                        Reset.MONTH,
                                        Map.of("meta/llama/POST", 8_000_000L),
                                        0,
                                        "")),
                        false,
                        Duration.ZERO,
                        false));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            model  | llama-*           | llama-3      | qwen
            model  | [a, meta/b]       | meta/b       | b
            model  | {regex: "v[0-9]"} | v1           | v12
            model  | {not: [a, b]}     | c            | a
            method | post              | POST         | GET
            stream | Yes               | true         | false
            ip     | "2001:DB8:0::1"   | 2001:db8::1  | 2001:db8::2
            ip     | 192.0.2.0/24      | 192.0.2.9    | 192.0.3.9
            user   | 10.0.0.0/8        | 10.1.2.3     | 11.1.2.3
            user   | team/8            | team/8       | team
            tenant | anonymous         | anonymous    | search
            route  | default           | default      | whisper
            """)
    void readsMatchers(String tag, String matcher, String hit, String miss) {
        var read = rule("admission: deny, match: {%s: %s}".formatted(tag, matcher))
                .match()
                .get(tag);
        assertThat(read.matches(hit)).isTrue();
        assertThat(read.matches(miss)).isFalse();
    }

    @Test
    void keepsOnlyHashesOfKeys() {
        String hash = Digests.sha256Hex(SECRET);
        GatewayConfig config = parse(POOL + """
                tenants:
                  search: {keys: ["${KEY}", {id: a, key: 007}, {id: b, sha256: %s}]}
                """.formatted("AB".repeat(32)));
        assertThat(config.tenants().get(0).keys())
                .containsExactly(
                        new TenantConfig.Key(hash.substring(0, 8), hash),
                        new TenantConfig.Key("a", Digests.sha256Hex("007")),
                        new TenantConfig.Key("b", "ab".repeat(32)));
        assertThat(config.toString()).doesNotContain(SECRET);
    }

    @Test
    void mergesAnchorsWithOwnKeysFirst() {
        List<PoolConfig> pools = parse("""
                pools:
                  a: &a {endpoints: http://a, api-key: "${KEY}", stream-usage: false}
                  b: {endpoints: http://b, <<: [*a, {stream-usage: true, timeouts: {idle: 1s}}]}
                """).pools();
        assertThat(pools.get(1))
                .isEqualTo(new PoolConfig(
                        "b",
                        List.of(URI.create("http://b:80")),
                        List.of(),
                        new Secret(SECRET),
                        new PoolConfig.Timeouts(Duration.ofMinutes(10), Duration.ofSeconds(1)),
                        false,
                        QueueConfig.DEFAULT,
                        null,
                        BackendTls.DEFAULT,
                        Set.of(),
                        false));
    }

    @Test
    void whatAPlaceholderFillsInStaysText() {
        assertThat(rule("admission: deny, message: '${TRICKY} ${UNSET:x:y} $${KEY}'")
                        .message())
                .isEqualTo("a: [b #${KEY} x:y ${KEY}");
    }

    @Test
    void withoutSecretsExcusesMissingValuesButNoMistakes() {
        String file = """
                listen: ${LISTEN}
                admin: {listen: "127.0.0.1:8080"}
                pools: {a: {endpoints: "${URL}", api-key: "${file:missing}"}}
                routes: {id: r, uri: "${URL}", predicates: "Path=${PATHS}"}
                tenants: {"${TEAM}": {keys: ["${A}", "${B}"]}}
                rules:
                  - name: r
                    match: {key: 1a2b3c4d, tenant: search, route: r}
                    limits: [{tokens: "${N}", every: "${T}"}, {tokens: 1, every: "${T}"}]
                """;
        var reader = ConfigReader.withoutSecrets(Map.of());
        assertThat(reader.read(new TextSource(file)).rules()).hasSize(1);
        assertThatThrownBy(() -> reader.read(new TextSource(file + "mode: of")))
                .hasMessageStartingWith("olc.yaml:10: mode");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            filters: [AddRequestHeader=X-Via, olc]                         | AddRequestHeader[X-Via, olc]
            filters: [SetRequestHeader=A, Search, SaveSession, SetStatus=401] | SetRequestHeader[A, Search] SaveSession[] SetStatus[401]
            filters: [AddResponseHeader=Cache-Control, max-age=3]          | AddResponseHeader[Cache-Control, max-age=3]
            filters: "RewritePath=/a/(?<s>.*), /${s}/${UNSET:b}"           | RewritePath[/a/(?<s>.*), /${s}/b]
            filters: ['RewritePath=/a/(?<s>.*), /$\\{s}']                  | RewritePath[/a/(?<s>.*), /$\\{s}]
            filters: {name: RewritePath, args: {regexp: "(?<s>.*)", replacement: "${s}"}} | RewritePath[(?<s>.*), ${s}]
            """)
    void readsFilters(String filters, String expected) {
        assertThat(String.join(
                        " ",
                        route(filters).filters().stream()
                                .map(step -> step.name() + step.args().values())
                                .toList()))
                .isEqualTo(expected);
    }

    @Test
    void readsARoute() {
        var method = new RouteConfig.Step("Method", Map.of("_genkey_0", "GET", "_genkey_1", "POST"), 2);
        assertThat(
                        route(
                                "order: -1, metadata: {max-body: 1KiB, cost: 0, usage-header: X-N, response-timeout: 2s, connect-timeout: 50}"))
                .isEqualTo(new RouteConfig(
                        "r",
                        URI.create("olc://llama"),
                        -1,
                        List.of(method),
                        List.of(),
                        Map.of(
                                "max-body",
                                1024L,
                                "cost",
                                0L,
                                "usage-header",
                                "X-N",
                                "response-timeout",
                                2000L,
                                "connect-timeout",
                                50)));
    }

    @Test
    void flattensArgumentsAsSpringDoes() throws Exception {
        String args = "args: {retries: 3, methods: [GET, POST], backoff: {firstBackoff: 10ms}}";
        var spring = new YamlPropertySourceLoader().load("test", new ByteArrayResource(new TextSource(args).read()));
        assertThat(route("filters: {name: Retry, " + args + "}")
                        .filters()
                        .get(0)
                        .args())
                .isEqualTo(new Binder(ConfigurationPropertySources.from(spring))
                        .bind("args", Bindable.mapOf(String.class, String.class))
                        .get());
    }

    @Test
    void readsTenThousandKeysAndAThousandRules() {
        var file = new StringBuilder(POOL + "tenants:\n");
        for (int i = 0; i < 10_000; i++) {
            file.append("  t%s: {keys: {id: k%s, key: sk-%s}}\n".formatted(i, i, i));
        }
        file.append("rules:\n  - {name: first, limits: &shared [{requests: 1, every: 1s}]}\n");
        for (int i = 1; i < 1_000; i++) {
            file.append("  - {name: r%s, match: {key: k%s}, limits: *shared}\n".formatted(i, i));
        }
        GatewayConfig config = parse(file.toString());
        assertThat(config.tenants()).hasSize(10_000);
        assertThat(config.rules()).hasSize(1_000);
    }

    private static RuleConfig rule(String settings) {
        return parse(POOL + "tags: {user: {query: u}}\nrules: {name: r, " + settings + "}")
                .rules()
                .get(0);
    }

    private static RouteConfig route(String settings) {
        return parse(POOL + "routes: {id: r, uri: olc://llama, predicates: [Method=GET, POST], " + settings + "}")
                .routes()
                .get(0);
    }
}
