package io.olc.config.source;

import static io.olc.config.TextSource.POOL;
import static io.olc.config.TextSource.READER;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.olc.config.ConfigException;
import io.olc.config.Problem;
import io.olc.model.Digests;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.Mode;
import io.olc.model.settings.Secret;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;

class ConfigWatcherTest {
    private final Logger logger = (Logger) LoggerFactory.getLogger(ConfigWatcher.class);
    private final ListAppender<ILoggingEvent> log = new ListAppender<>();
    private final List<GatewayConfig> applied = new ArrayList<>();
    private Consumer<GatewayConfig> apply = applied::add;
    private ConfigWatcher watcher;
    private Path file;

    @TempDir
    Path dir;

    @BeforeEach
    void captureLog() {
        file = dir.resolve("olc.yaml");
        log.start();
        logger.addAppender(log);
        logger.setAdditive(false);
    }

    @AfterEach
    void releaseLog() {
        logger.detachAppender(log);
        logger.setAdditive(true);
    }

    @Test
    void appliesAChangeOnceTwoReadsAgree() throws IOException {
        watch(POOL + "rules: {name: r, match: {model: {regex: a+}, ip: 10.0.0.0/8}, admission: deny}");
        poll(3);
        Files.writeString(file, POOL); // Valid, but only half written.
        poll(1);
        Files.writeString(file, POOL + "mode: shadow");
        poll(1);
        assertThat(applied).isEmpty();
        poll(1);
        assertThat(watcher.current().mode()).isEqualTo(Mode.SHADOW);
        poll(3);
        assertThat(applied).containsExactly(watcher.current());
    }

    @Test
    void keepsTheLastGoodFileAndLogsOnce() throws IOException {
        GatewayConfig good = watch(POOL);
        change(POOL + "mode: shadwo");
        poll(4);
        assertThat(watcher.valid()).isFalse();
        assertThat(watcher.current()).isSameAs(good);
        assertThat(logged()).singleElement().asString().contains("olc.yaml:2: mode");

        Files.delete(file);
        poll(2);
        assertThat(watcher.problems()).map(Problem::message).containsExactly("no such file");

        change(POOL);
        assertThat(watcher.valid()).isTrue();
        assertThat(applied).isEmpty();
    }

    @Test
    void followsASecretThroughKubernetesSymlinkSwap() throws IOException {
        mountSecret("first");
        Path key = Files.createSymbolicLink(dir.resolve("key"), Path.of("..data/key"));
        GatewayConfig before = watch("pools: {a: {endpoints: http://a, api-key: '${file:" + key + "}'}}");
        poll(2);
        mountSecret("second");
        poll(2);
        assertThat(watcher.current().pools().get(0).apiKey()).isEqualTo(new Secret("second"));
        assertThat(watcher.current().hash()).isEqualTo(before.hash());
    }

    @Test
    void recoversWhenAMissingSecretAppears() throws IOException {
        watch(POOL);
        change(POOL + "mode: ${file:" + dir.resolve("mode") + "}");
        assertThat(watcher.valid()).isFalse();
        Files.writeString(dir.resolve("mode"), "off\r\n");
        poll(2);
        assertThat(watcher.current().mode()).isEqualTo(Mode.OFF);
    }

    @Test
    void settingsThatNeedARestartKeepTheirValues() throws IOException {
        GatewayConfig before = watch(POOL);
        change(
                POOL
                        + "mode: off\nlisten: 127.0.0.1:1\nadmin: {listen: 127.0.0.1:2}\nstate-dir: x\ndrain: 1s\nredis: {url: 'redis://c'}");
        assertThat(watcher.current().mode()).isEqualTo(Mode.OFF);
        assertThat(watcher.current())
                .usingRecursiveComparison()
                .ignoringFields("mode", "hash")
                .isEqualTo(before);
        assertThat(logged())
                .filteredOn(line -> line.contains("needs a restart"))
                .hasSize(5);
    }

    @Test
    void removingRedisLeavesTheRulesShared() throws IOException {
        String rules = "rules: {name: r, limits: {concurrency: 1}}\n";
        GatewayConfig before = watch(POOL + rules + "redis: {url: 'redis://c'}");
        change(POOL + rules);
        assertThat(watcher.current()).isEqualTo(before);
        assertThat(watcher.problems()).singleElement().asString().contains("removing redis");
    }

    @Test
    void refusesToDropEveryTenant() throws IOException {
        watch(POOL + "tenants: {a: {keys: k}}");
        change(POOL + "mode: off");
        assertThat(applied).isEmpty();
        assertThat(watcher.problems()).singleElement().asString().contains("needs a restart");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    {a: {keys: [one, {id: x, key: two}]}, new: {keys: '${UNSET}'}}     | a/one a/two
    {a: {keys: [{id: x, key: two}, added]}, b: {keys: three, weight: x}} | a/two b/three
    {a: {keys: []}, b: {keys: three}}                                    | b/three
    {a: {keys: ['${UNSET}']}, b: {keys: three}}                          | a/one b/three
    {a: {keys: [{id: x, key: '${UNSET}'}]}, b: {keys: three}}            | a/two b/three
    {a: {kyes: [one]}, renamed: {keys: three}}                           | a/one a/two b/three
    {new: {keys: '${UNSET}'}}                                            | ""
    {}                                                                   | a/one a/two b/three
    {a: [                                                                | a/one a/two b/three
    """, quoteCharacter = '"')
    void aRefusedFileStillRevokes(String tenants, String left) throws IOException {
        String good = POOL + "tenants: {a: {keys: [one, {id: x, key: two}]}, b: {keys: three}}";
        watch(good);

        change(POOL + "tenants: " + tenants);
        assertThat(watcher.valid()).isFalse();
        assertThat(watcher.current().open()).isFalse();
        assertThat(keysInForce()).isEqualTo(left);

        change("[");
        assertThat(keysInForce()).isEqualTo(left);
        change(good);
        assertThat(keysInForce()).isEqualTo("a/one a/two b/three");
    }

    @Test
    void aFileThatNeedsARestartStillRevokesEveryKindOfCredential() throws IOException {
        watch(POOL + """
    redis: {url: 'redis://a'}
    admin: {token: leaked}
    jwt: {issuer: 'https://id.example', audience: llm, tenant-claim: team}
    tenants: {a: {keys: [one, two]}, b: {}}
    """);

        change(POOL + "admin: {token: fresh}\ntenants: {a: {keys: two}}");

        assertThat(watcher.valid()).isFalse();
        assertThat(applied).containsExactly(watcher.current());
        assertThat(keysInForce()).isEqualTo("a/two");
        assertThat(watcher.current().tenants()).hasSize(1);
        assertThat(watcher.current().identity().jwt()).isNull();
        assertThat(watcher.current().adminToken()).isEqualTo(new Secret("fresh"));
    }

    private String keysInForce() {
        return watcher.current().tenants().stream()
                .flatMap(tenant -> Stream.of("one", "two", "three", "added")
                        .filter(key -> tenant.keys().stream()
                                .anyMatch(kept -> kept.sha256().equals(Digests.sha256Hex(key))))
                        .map(key -> tenant.name() + "/" + key))
                .collect(Collectors.joining(" "));
    }

    @Test
    void aFileThatCannotBeAppliedIsNotInForce() throws IOException {
        GatewayConfig good = watch(POOL);
        var problem = new Problem("olc.yaml", 2, "no such filter");
        apply = config -> {
            throw new ConfigException(List.of(problem));
        };
        change(POOL + "mode: off");
        assertThat(watcher.problems()).containsExactly(problem);
        assertThat(watcher.current()).isSameAs(good);
    }

    @Test
    void triesAgainAfterAnUnexpectedFailure() throws IOException {
        watch(POOL);
        apply = config -> {
            throw new IllegalStateException();
        };
        change(POOL + "mode: off");
        poll(4);
        assertThat(watcher.valid()).isFalse();
        assertThat(logged()).hasSize(1);
        apply = applied::add;
        poll(2);
        assertThat(applied).hasSize(1);
    }

    private GatewayConfig watch(String text) throws IOException {
        var source = new FileSource(Files.writeString(file, text));
        watcher = new ConfigWatcher(source, READER, READER.read(source), config -> apply.accept(config));
        return watcher.current();
    }

    private void change(String text) throws IOException {
        Files.writeString(file, text);
        poll(2);
    }

    private void poll(int times) {
        for (int i = 0; i < times; i++) {
            watcher.poll();
        }
    }

    private void mountSecret(String secret) throws IOException {
        Path version = Files.createDirectory(dir.resolve(secret));
        Files.writeString(version.resolve("key"), secret + "\n");
        Files.move(
                Files.createSymbolicLink(dir.resolve("..tmp"), version),
                dir.resolve("..data"),
                StandardCopyOption.ATOMIC_MOVE);
    }

    private List<String> logged() {
        return log.list.stream().map(ILoggingEvent::getFormattedMessage).toList();
    }
}
