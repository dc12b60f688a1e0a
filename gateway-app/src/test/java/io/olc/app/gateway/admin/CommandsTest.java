package io.olc.app.gateway.admin;

import static io.olc.app.rig.Cli.olc;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.cli.Olc;
import io.olc.app.rig.Cli;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(90)
class CommandsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String ANY_PORT = "127.0.0.1:0";

    @TempDir
    private Path directory;

    private String file(String yaml) throws IOException {
        return Files.writeString(directory.resolve("olc.yaml"), yaml).toString();
    }

    @Test
    void checkPrintsEveryErrorWithItsLine() throws IOException {
        olc("check", file("pools: {a: {endpoints: [nowhere]}}\nmoed: off"))
                .assertFails(1, "olc.yaml:1:", "olc.yaml:2:");
        olc("check", file("routes:\n- {id: r, uri: 'http://a', predicates: [Paht=/a]}"))
                .assertFails(1, "olc.yaml:2:", "\"Path\"");
        olc("check", directory.resolve("missing.yaml").toString()).assertFails(1, "missing.yaml");
        olc("check").assertFails(2, "FILE");
    }

    @Test
    void checkNeedsSecretsUnlessToldNotTo() throws IOException {
        String file = file("pools: {a: {endpoints: ['http://a'], api-key: '${OLC_TEST_UNSET}'}}");

        olc("check", file).assertFails(1, "OLC_TEST_UNSET");
        Cli passed = olc("check", "--no-secrets", file);
        assertThat(passed.out()).contains("is valid");
        assertThat(passed.exit()).isZero();
    }

    static List<Path> examples() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("../config/examples"))) {
            return files.toList();
        }
    }

    @ParameterizedTest
    @MethodSource("examples")
    void checkAcceptsEveryExample(Path example) {
        Cli result = olc("check", "--no-secrets", example.toString());

        assertThat(result.err()).isEmpty();
        assertThat(result.out()).contains("is valid");
    }

    @Test
    void anEmbeddedFileMayNameItsHostsRoutesButNotItsListener() throws IOException {
        String rules = "rules: [{name: r, match: {route: orders}, limits: {concurrency: 1}}]\n";

        assertThat(olc("check", "--embedded", file(rules)).out()).contains("is valid");
        olc("check", file(rules)).assertFails(1, "needs pools or routes", "does not name a route");
        olc("check", "--embedded", file(rules + "listen: 127.0.0.1:1")).assertFails(1, "olc.yaml:2:", "server.port");
        olc("check", "--embedded", file("")).assertFails(1, "empty");
    }

    @Test
    void aNewKeyOpensAGatewayThatHasItsHash() {
        List<String> printed = olc("key")
                .out()
                .lines()
                .map(line -> line.substring(line.indexOf(' ') + 1))
                .toList();
        TestGateway gateway = rig.gateway("""
                pools: {main: {endpoints: ["%s"], models: [m]}}
                tenants: {team: {keys: [{id: new, sha256: "%s"}]}}
                """.formatted(rig.unreachable(), printed.get(1)));

        assertThat(gateway.send(Request.get("/v1/models").key(printed.get(0))).status())
                .isEqualTo(200);
        assertThat(gateway.send(Request.get("/v1/models").key(printed.get(1))).status())
                .isEqualTo(401);
    }

    @Test
    void serveSaysWhyItCannotStart() throws IOException {
        URI backend = rig.backend().url();
        String taken = backend.getAuthority();

        olc("serve").assertFails(2, "--config", "--upstream");
        olc("serve", "--config", file("pools: 3")).assertFails(1, "olc.yaml:1:");
        olc("serve", "--upstream", "nowhere").assertFails(1, "URL");
        olc("serve", "--upstream", backend.toString(), "--listen", ANY_PORT, "--admin-listen", taken)
                .assertFails(1, "Cannot listen on " + taken);
        olc("serve", "--upstream", backend.toString(), "--listen", taken, "--admin-listen", ANY_PORT)
                .assertFails(1, "Cannot listen on " + taken);
    }

    @Test
    void serveProxiesPrintsRecordsAndStopsCleanlyOnSigterm() throws Exception {
        ScriptedBackend backend = rig.backend().always(call -> call.complete(7, 3));
        Path records = directory.resolve("stdout");
        Process serve = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Olc.class.getName(),
                        "serve",
                        "--upstream",
                        backend.url().toString(),
                        "--listen",
                        ANY_PORT,
                        "--admin-listen",
                        ANY_PORT)
                .redirectOutput(records.toFile())
                .start();
        rig.closing(serve::destroyForcibly);
        String url = serve.errorReader(UTF_8)
                .lines()
                .filter(line -> line.contains("Listening on"))
                .findFirst()
                .orElseThrow()
                .replaceAll(".*Listening on ([^,]+),.*", "$1");

        HttpRequest chat = HttpRequest.newBuilder(URI.create(url + "/v1/chat/completions"))
                .POST(HttpRequest.BodyPublishers.ofString(Request.chat().body()))
                .build();
        assertThat(HttpClient.newHttpClient()
                        .send(chat, HttpResponse.BodyHandlers.ofString())
                        .body())
                .contains("Hello");
        serve.toHandle().destroy();

        assertThat(serve.waitFor(30, TimeUnit.SECONDS)).isTrue();
        assertThat(serve.exitValue()).isZero();
        assertThat(Files.readAllLines(records)).singleElement().asString().contains("\"input_tokens\":7");
    }
}
