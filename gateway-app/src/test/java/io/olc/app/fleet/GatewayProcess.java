package io.olc.app.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.cli.Olc;
import io.olc.app.rig.Io;
import io.olc.app.rig.Metrics;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;
import org.springframework.util.FileSystemUtils;
import org.springframework.util.function.SingletonSupplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * A gateway in a JVM of its own. It supplies the file's listeners and state-dir. Starting returns at once and the first
 * use waits, so that several can start side by side.
 */
public final class GatewayProcess implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final Pattern LISTENING = Pattern.compile("Listening on (\\S+), admin on (\\S+),");
    private static final List<String> QUICK_START =
            List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms128m", "-Xmx256m");

    private record Listeners(URI calls, URI admin) {}

    private final Path directory = Io.get(() -> Files.createTempDirectory("olc-process-"));
    private final SingletonSupplier<Listeners> listeners = SingletonSupplier.of(this::awaitListeners);
    private final Process process;
    private final Thread reaper;

    private GatewayProcess(String yaml, Function<String, List<String>> mainFor) {
        Path file = Io.get(() -> Files.writeString(directory.resolve("olc.yaml"), yaml + """

                listen: 127.0.0.1:0
                admin: {listen: "127.0.0.1:0"}
                state-dir: %s
                """.formatted(stateDir())));
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(QUICK_START);
        command.addAll(List.of("-cp", System.getProperty("java.class.path")));
        command.addAll(mainFor.apply(file.toString()));
        process = Io.get(new ProcessBuilder(command)
                .redirectOutput(directory.resolve("out").toFile())
                .redirectError(directory.resolve("err").toFile())::start);
        reaper = new Thread(process::destroyForcibly);
        Runtime.getRuntime().addShutdownHook(reaper);
    }

    /** Runs {@code olc serve}. */
    public static GatewayProcess start(String yaml) {
        return new GatewayProcess(yaml, GatewayProcess::serve);
    }

    /** Its wall clock is this far ahead of the machine's. */
    public static GatewayProcess startSkewed(String yaml, Duration skew) {
        return new GatewayProcess(
                yaml, file -> List.of(SkewedGateway.class.getName(), file, String.valueOf(skew.toMillis())));
    }

    private Listeners awaitListeners() {
        Awaitility.await()
                .atMost(PATIENCE)
                .until(() -> !process.isAlive() || LISTENING.matcher(log()).find());
        Matcher line = LISTENING.matcher(log());
        assertThat(line.find()).as(log()).isTrue();
        return new Listeners(URI.create(line.group(1)), URI.create(line.group(2)));
    }

    public RawClient connect() {
        return new RawClient(listeners.obtain().calls());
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

    public Response admin(String path) {
        try (RawClient client = new RawClient(listeners.obtain().admin())) {
            return client.write(Request.get(path).header("Host", "localhost")).response();
        }
    }

    public Metrics metrics() {
        return Metrics.parse(admin("/metrics").body());
    }

    public void awaitMetric(String series, double value) {
        listeners.obtain();
        Rig.eventually(() -> assertThat(metrics().series().get(series))
                .as(() -> series + " after:\n" + log())
                .isEqualTo(value));
    }

    /** The usage records that it has finished writing. */
    public List<JsonNode> records() {
        String written = read("out");
        return written.substring(0, written.lastIndexOf('\n') + 1)
                .lines()
                .map(JsonMapper.shared()::readTree)
                .toList();
    }

    public String log() {
        return read("err");
    }

    private String read(String name) {
        return Io.get(() -> Files.readString(directory.resolve(name)));
    }

    public Path stateDir() {
        return directory.resolve("state");
    }

    /** Sends SIGKILL, and starts a gateway with the same file on what it left in state-dir. */
    public GatewayProcess killAndRestart() {
        kill();
        String file = directory.resolve("olc.yaml").toString();
        return new GatewayProcess("", unused -> serve(file));
    }

    private static List<String> serve(String file) {
        return List.of(Olc.class.getName(), "serve", "--config", file);
    }

    /** Sends SIGTERM, and does not wait. */
    public void terminate() {
        process.destroy();
    }

    /** Sends SIGKILL, and waits. */
    public void kill() {
        process.destroyForcibly();
        awaitExit();
    }

    public int awaitExit() {
        return process.onExit()
                .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join()
                .exitValue();
    }

    @Override
    public void close() throws IOException {
        kill();
        Runtime.getRuntime().removeShutdownHook(reaper);
        FileSystemUtils.deleteRecursively(directory);
    }
}
