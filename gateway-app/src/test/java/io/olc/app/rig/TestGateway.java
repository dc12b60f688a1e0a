package io.olc.app.rig;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.server.GatewayServer;
import io.olc.boot.LiveConfig;
import io.olc.config.ConfigReader;
import io.olc.config.Problem;
import io.olc.config.source.FileSource;
import io.olc.model.ManualClock;
import io.olc.usage.UsageLog;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A running gateway with a manual clock. It supplies the file's listeners, state-dir and usage-log. */
public final class TestGateway implements AutoCloseable {
    private final ManualClock clock = new ManualClock(Instant.parse("2030-01-01T00:00:00Z"));
    private final Queue<RawClient> clients = new ConcurrentLinkedQueue<>();
    private final Consumer<GenericApplicationContext> beans;
    private final Map<String, String> environment;
    private final Path directory;
    private GenericApplicationContext context;
    private GatewayServer server;
    private Metrics beforeTest = new Metrics(Map.of());

    TestGateway(String yaml, Map<String, String> environment, Consumer<GenericApplicationContext> beans) {
        this.environment = environment;
        this.beans = beans;
        directory = Io.get(() -> Files.createTempDirectory("olc-test-"));
        write(yaml);
        start();
    }

    private void start() {
        server = GatewayServer.start(new FileSource(file()), new ConfigReader(environment), created -> {
            context = created;
            created.registerBean(ManualClock.class, () -> clock);
            created.registerBean(ReactorResourceFactory.class, TestGateway::ownEventLoops);
            beans.accept(created);
        });
    }

    /** Closing one gateway would otherwise stop the event loops of the others. */
    public static ReactorResourceFactory ownEventLoops() {
        ReactorResourceFactory resources = new ReactorResourceFactory();
        resources.setUseGlobalResources(false);
        resources.setShutdownQuietPeriod(Duration.ZERO);
        return resources;
    }

    void beginTest(String yaml) {
        reload(yaml);
        clock.advance(Duration.ofDays(31));
        context.getBean(UsageLog.class).flush();
        Io.run(() -> Files.writeString(usageLog(), ""));
        beforeTest = metrics();
    }

    void endTest() {
        for (RawClient client; (client = clients.poll()) != null; ) {
            client.close();
        }
        awaitIdle();
    }

    public URI url() {
        return server.url();
    }

    public ManualClock clock() {
        return clock;
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    public void restart() {
        restart(() -> {});
    }

    public void restart(Runnable whileStopped) {
        server.close();
        whileStopped.run();
        start();
    }

    public void reload(String yaml) {
        assertThat(tryReload(yaml)).isEmpty();
    }

    /** Returns why the file was refused; nothing if it is now in force. */
    public List<Problem> tryReload(String yaml) {
        write(yaml);
        var watcher = context.getBean(LiveConfig.class).watcher();
        watcher.poll();
        watcher.poll();
        return watcher.problems();
    }

    /** Replaces the file, and leaves the gateway to notice. */
    public void write(String yaml) {
        String whole = yaml + """

                listen: 127.0.0.1:0
                admin: {listen: "127.0.0.1:0"}
                drain: 2s
                state-dir: %s
                usage-log: %s
                """.formatted(directory.resolve("state"), usageLog());
        Io.run(() -> Files.move(
                Files.writeString(directory.resolve("next.yaml"), whole), file(), StandardCopyOption.ATOMIC_MOVE));
    }

    public RawClient connect() {
        RawClient client = new RawClient(url());
        clients.add(client);
        return client;
    }

    /** Sends the request, and reads nothing yet. */
    public RawClient open(Request request) {
        return connect().write(request);
    }

    public Response send(Request request) {
        try (RawClient client = open(request)) {
            return client.response();
        }
    }

    public URI adminUrl() {
        return server.adminUrl();
    }

    public Response admin(String path) {
        return admin(Request.get(path).header("Host", "localhost"));
    }

    public Response admin(Request request) {
        try (RawClient client = new RawClient(server.adminUrl())) {
            return client.write(request).response();
        }
    }

    public Metrics metrics() {
        return Metrics.parse(admin("/metrics").body());
    }

    /** How far a counter has risen in this test. */
    public long counted(String name, String... labels) {
        return metrics().sum(name, labels) - beforeTest.sum(name, labels);
    }

    public void awaitMetric(String series, double value) {
        Rig.eventually(() -> assertThat(metrics().series()).containsEntry(series, value));
    }

    public void awaitIdle() {
        Rig.eventually(() -> {
            Metrics now = metrics();
            assertThat(now.series()).containsEntry("olc_open_calls", 0.0).containsEntry("olc_buffered_body_bytes", 0.0);
            assertThat(now.series()).allSatisfy((series, value) -> {
                if (series.startsWith("olc_in_flight")) {
                    assertThat(value).as(series).isZero();
                }
            });
        });
    }

    /** This test's usage records, once no call is open. */
    public List<JsonNode> records() {
        awaitIdle();
        context.getBean(UsageLog.class).flush();
        return Io.get(() -> Files.readAllLines(usageLog())).stream()
                .map(JsonMapper.shared()::readTree)
                .toList();
    }

    public JsonNode onlyRecord() {
        List<JsonNode> records = records();
        assertThat(records).hasSize(1);
        return records.get(0);
    }

    /** Each record in short, such as {@code 200 completed 10+5}, with a {@code ~} before counts that are estimated. */
    public List<String> charges() {
        return records().stream()
                .map(record -> "%d %s %s%d+%d"
                        .formatted(
                                record.get("status").asInt(),
                                record.get("outcome").asString(),
                                record.get("estimated").asBoolean() ? "~" : "",
                                record.get("input_tokens").asLong(),
                                record.get("output_tokens").asLong()))
                .toList();
    }

    private Path file() {
        return directory.resolve("olc.yaml");
    }

    private Path usageLog() {
        return directory.resolve("usage.jsonl");
    }

    @Override
    public void close() throws IOException {
        server.close();
        FileSystemUtils.deleteRecursively(directory);
    }
}
