package io.olc.config.section;

import static io.olc.config.TextSource.POOL;
import static io.olc.config.TextSource.parse;
import static io.olc.config.TextSource.problems;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.settings.RedisConfig;
import io.olc.model.settings.RuleConfig;
import io.olc.model.settings.Secret;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedisSettingsTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "redis://cache",
                "redis://cache:6380/2",
                "redis://[::1]:6379",
                "rediss://olc:s3%40cret@cache:6380",
                "redis://:s3cret@cache:1",
                "redis-sentinel://:s3cret@a:26379,b:26379/0#main",
                "rediss-sentinel://a?sentinelMasterId=main"
            })
    void aUrlIsEnough(String url) {
        var config = parse(POOL + "redis: {url: '" + url + "'}");
        assertThat(config.redis())
                .isEqualTo(
                        new RedisConfig(new Secret(url), Duration.ofMillis(250), RedisConfig.OnFailure.LOCAL, 2, null));
        assertThat(config.toString()).doesNotContain("cret@");
    }

    @ParameterizedTest
    @ValueSource(strings = {"007", "1e3", "off", "olc:staging"})
    void aPrefixStaysText(String prefix) {
        assertThat(parse(POOL + "redis:\n  url: redis://c\n  prefix: " + prefix)
                        .redis()
                        .prefix())
                .isEqualTo(prefix);
    }

    @Test
    void everySettingIsRead() {
        assertThat(parse(POOL + "redis: {url: 'rediss://c', timeout: 1s, on-failure: Deny, replicas: 5, ca: ca.crt}")
                        .redis())
                .isEqualTo(new RedisConfig(
                        new Secret("rediss://c"),
                        Duration.ofSeconds(1),
                        RedisConfig.OnFailure.DENY,
                        5,
                        Path.of("ca.crt")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            redis: redis://:s3cret@c                          | entries
            redis: {timeout: 1s}                              | needs "url"
            redis: {url: 'http://:s3cret@c'}                  | must start with redis://
            redis: {url: 'redis://c', replicas: 1001}         | at most 1000
            redis: {url: 'redis://c', prefix: 'a{b}'}         | letters, digits
            redis: {url: 'redis://'}                          | must look like
            redis: {url: 'redis://:s3cret#x@c'}               | percent-encode
            redis: {url: 'redis://u:s3cret?x@c'}              | percent-encode
            redis: {url: 'redis://:s3cret/x@c'}               | percent-encode
            redis: {url: 'redis://:s3cret x@c'}               | percent-encode
            redis: {url: 'redis://:s3cret@c:port'}            | must look like
            redis: {url: 'redis://my_cache:1'}                | no underscore
            redis: {url: 'redis://c:70000'}                   | must look like
            redis: {url: 'redis://a:1,b:2'}                   | one host even for a Cluster
            redis: {url: 'redis-sentinel://:s3cret@a:1'}      | #MASTER
            redis: {url: 'redis://c', ca: ca.crt}             | needs a URL with TLS
            redis: {url: 'redis://c', on-failure: alow}       | did you mean "allow"
            rules: {name: r, scope: cluster, admission: deny} | needs a redis section
            """)
    void aMistakeIsNamedWithoutThePassword(String line, String expected) {
        assertThat(problems(POOL + line))
                .singleElement()
                .asString()
                .contains(expected)
                .doesNotContain("s3cret");
    }

    @Test
    void rulesAreSharedWithRedisUnlessTheySayOtherwise() {
        String rules =
                "rules:\n- {name: a, limits: {concurrency: 1}}\n- {name: b, scope: node, limits: {concurrency: 1}}\n";
        assertThat(parse(POOL + rules).rules()).extracting(RuleConfig::shared).containsExactly(false, false);
        assertThat(parse(POOL + rules + "redis: {url: 'redis://c'}").rules())
                .extracting(RuleConfig::shared)
                .containsExactly(true, false);
    }

    @Test
    void anAdaptiveLimitCannotBeDeclaredShared() {
        String file = """
                pools: {p: {endpoints: ['http://gpu:8000']}}
                redis: {url: 'redis://c'}
                rules: {name: r, %s limits: {concurrency: 9, adaptive: {pool: p, signal: waiting, target: 1}}}
                """;
        assertThat(problems(file.formatted("scope: cluster,")))
                .singleElement()
                .asString()
                .contains("cannot share an adaptive limit", "leave scope out");
        assertThat(parse(file.formatted("")).rules()).hasSize(1);
    }
}
