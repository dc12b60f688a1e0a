package io.olc.app.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.mock.MockSettings;
import io.olc.app.rig.Io;
import io.olc.app.rig.OlcProcess;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** What a page has started. Each is on a free port of loopback, in place of the address that the page names. */
final class Servers {
    static final String KEY = "sk-search";
    private static final String ANY_PORT = "127.0.0.1:0";
    private static final Pattern BACKEND = Pattern.compile("(dns\\+)?http://[\\w-]+:8000");

    private final Rig rig;
    private final Path directory;
    private final SingletonSupplier<TestGateway> teams = SingletonSupplier.of(this::startTeams);
    private final List<String> printedUrls = new ArrayList<>();
    private String gatewayUrl;
    private String mockUrl;
    private @Nullable TestGateway served;

    Servers(Rig rig, Path directory) {
        this.rig = rig;
        this.directory = directory;
    }

    OlcProcess startGateway(List<String> arguments) {
        OlcProcess process = start(
                arguments.stream().map(this::withMock).toList(), "--listen", ANY_PORT, "--admin-listen", ANY_PORT);
        MatchResult urls = process.awaitPrinted("Listening on (\\S+), admin on (\\S+),");
        gatewayUrl = urls.group(1);
        printedUrls.addAll(List.of(urls.group(1), urls.group(2)));
        return process;
    }

    void startMock(List<String> arguments) {
        mockUrl = start(arguments, "--listen", ANY_PORT)
                .awaitPrinted("Simulating .* at (\\S+)\n")
                .group(1);
    }

    private OlcProcess start(List<String> arguments, String... more) {
        List<String> all = new ArrayList<>(arguments);
        all.addAll(List.of(more));
        OlcProcess process = rig.closing(new OlcProcess(directory, all));
        rig.closing((AutoCloseable)
                () -> assertThat(process.stop()).as(process.printed()).isIn(0, 143));
        return process;
    }

    void serve(String yaml) {
        served = rig.gateway(withMock(yaml).replaceAll("(?m)^usage-log:.*", ""));
        gatewayUrl = served.url().toString();
    }

    String adminUrl() {
        return (served == null ? teams() : served).adminUrl().toString();
    }

    private String withMock(String text) {
        return BACKEND.matcher(text)
                .replaceAll(url ->
                        rig.mock(MockSettings.defaults().withInstant()).url().toString());
    }

    /** For a page that starts no gateway: a tenant has spent 400 of its 1,000 tokens. */
    private TestGateway teams() {
        return teams.obtain();
    }

    private TestGateway startTeams() {
        ScriptedBackend backend = rig.backend().always(call -> call.complete(300, 100));
        TestGateway gateway = rig.ownGateway("""
                pools: {llama: {endpoints: "%s", models: llama-3-8b}}
                tenants: {search: {keys: [{id: web, key: %s}]}}
                rules: [{name: teams, per: tenant, limits: [{requests: 10, every: 1s}, {tokens: 1000, reset: month}]}]
                """.formatted(backend.url(), KEY), beans -> {});
        assertThat(gateway.send(Request.chat().model("llama-3-8b").key(KEY).header("x-request-id", "job-42"))
                        .status())
                .isEqualTo(200);
        gateway.awaitIdle();
        gateway.clock().advance(Duration.parse("PT8H36M57S"));
        return gateway;
    }

    void saveUsageLogs() {
        byte[] line = (teams().records().get(0) + "\n").getBytes(UTF_8);
        Io.run(() -> {
            Path logs = Files.createDirectories(directory.resolve("logs"));
            Files.write(directory.resolve("usage.jsonl"), line);
            Files.write(logs.resolve("usage.jsonl"), line);
            try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(logs.resolve("usage.jsonl.gz")))) {
                out.write(line);
            }
        });
    }

    /** Fails for an address that is none of these servers'. */
    String urlFor(String written) {
        if (printedUrls.stream().anyMatch(url -> written.startsWith(url + "/"))) {
            return written;
        }
        assertThat(written).matches("localhost:(8000|8080|9090)/.*");
        String path = written.substring(written.indexOf('/'));
        if (written.startsWith("localhost:8000")) {
            assertThat(mockUrl).as("a backend for %s", written).isNotNull();
            return mockUrl + path;
        }
        if (written.startsWith("localhost:9090")) {
            return adminUrl() + path;
        }
        return (gatewayUrl == null ? teams().url().toString() : gatewayUrl) + path;
    }
}
