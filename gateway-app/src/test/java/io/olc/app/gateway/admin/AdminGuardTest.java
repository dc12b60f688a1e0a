package io.olc.app.gateway.admin;

import static io.olc.app.rig.Request.get;
import static io.olc.app.rig.Request.post;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Cli;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.TestGateway;
import io.olc.app.server.GatewayServer;
import io.olc.config.ConfigReader;
import io.olc.config.source.FileSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.http.client.ReactorResourceFactory;

class AdminGuardTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final Request USAGE = get("/api/usage");
    private static final Request OWN = USAGE.header("Host", "localhost:9090");

    private String pool() {
        return "pools: {main: {endpoints: ['%s'], models: [m]}}\n"
                .formatted(rig.backend().url());
    }

    @Test
    void onLoopbackAForeignPageGetsNothing() {
        TestGateway gateway = rig.gateway(pool());
        for (Request request : List.of(
                OWN,
                USAGE.header("Host", "[::1]:1"),
                OWN.header("Origin", "http://localhost:9090").header("Sec-Fetch-Site", "same-origin"))) {
            Response response = gateway.admin(request);
            assertThat(response.status()).as("%s", request).isEqualTo(200);
            assertThat(response.header("X-Frame-Options")).isEqualTo("DENY");
            assertThat(response.header("Access-Control-Allow-Origin")).isNull();
        }
        for (Request request : List.of(
                USAGE.header("Host", "other.example:9090"),
                USAGE.header("Host", "127.0.0.1.other.example"),
                OWN.header("Origin", "http://localhost:3000"),
                OWN.header("Origin", "null"),
                OWN.header("Sec-Fetch-Site", "same-site"),
                new Request("OPTIONS", "/api/grant", OWN.headers(), "").header("Origin", "https://other.example"))) {
            assertThat(gateway.admin(request).status()).as("%s", request).isEqualTo(403);
        }
    }

    @Test
    void aTokenThatIsSetIsNeededOnLoopbackToo(@TempDir Path directory) throws IOException {
        String yaml = pool() + "listen: 127.0.0.1:0\nstate-dir: " + directory
                + "\nadmin: {listen: '127.0.0.1:0', token: first}";
        GatewayServer server = rig.closing(GatewayServer.start(
                new FileSource(Files.writeString(directory.resolve("olc.yaml"), yaml)),
                new ConfigReader(Map.of()),
                beans -> beans.registerBean(ReactorResourceFactory.class, TestGateway::ownEventLoops)));
        String url = server.adminUrl().toString();
        RawClient client = rig.closing(new RawClient(server.adminUrl()));

        assertThat(client.write(OWN).response().status()).isEqualTo(401);
        Cli.olc("usage", "--admin", url).assertFails(1, "OLC_ADMIN_TOKEN");
        assertThat(Cli.olc("usage", "--admin", url, "--token", "first").text()).contains("tenant");
        Request throughSidecar = USAGE.header("Host", "olc.example").key("first");
        assertThat(client.write(throughSidecar).response().status()).isEqualTo(200);
        assertThat(client.write(get("/metrics")).response().status()).isEqualTo(200);
    }

    @Test
    void aPostNeedsOneSmallJsonObject() {
        TestGateway gateway = rig.gateway(pool());
        Request bare = post("/api/explain", "{}").header("Host", "localhost");
        Request json = bare.header("Content-Type", "application/json; charset=utf-8");

        assertThat(gateway.admin(json).status()).isEqualTo(200);
        assertThat(gateway.admin(bare).status()).isEqualTo(415);
        assertThat(gateway.admin(bare.header("Content-Type", "text/plain")).status())
                .isEqualTo(415);
        assertThat(gateway.admin(json.withBody(" ".repeat((1 << 20) + 1))).status())
                .isEqualTo(413);
        assertThat(gateway.admin(json.withBody("{\"tennant\":\"a\"}")).body()).contains("tennant", "key_id");
        for (String body : List.of("", "null", "[]", "{", "{\"input_tokens\":1.5}", "{\"headers\":{\"a\":null}}")) {
            assertThat(gateway.admin(json.withBody(body)).status()).as(body).isEqualTo(400);
        }
    }

    @Test
    void offLoopbackTheTokenInForceIsNeeded(@TempDir Path directory) throws IOException {
        String yaml = pool() + "listen: 127.0.0.1:0\nstate-dir: " + directory + "\nadmin: {listen: '0.0.0.0:0'%s}";
        Path file = Files.writeString(directory.resolve("olc.yaml"), yaml.formatted(""));
        GatewayServer server = rig.closing(GatewayServer.start(
                new FileSource(file),
                new ConfigReader(Map.of()),
                beans -> beans.registerBean(ReactorResourceFactory.class, TestGateway::ownEventLoops)));
        String url = "http://127.0.0.1:" + server.adminUrl().getPort();
        RawClient client = rig.closing(new RawClient(server.adminUrl()));

        Cli.olc("usage", "--admin", url, "--token", "first").assertFails(1, "sets no admin.token");
        Files.writeString(file, yaml.formatted(", token: first"));
        Rig.eventually(() ->
                assertThat(client.write(USAGE.key("first")).response().status()).isEqualTo(200));

        assertThat(Cli.olc("usage", "--admin", url, "--token", "first").text()).contains("tenant");
        for (Request request : List.of(OWN, USAGE.key("firs"), USAGE.key(""), get("/api/sessions/hottest"))) {
            assertThat(client.write(request).response().status())
                    .as("%s", request)
                    .isEqualTo(401);
        }
        assertThat(client.write(get("/assets/../api/usage")).response().status())
                .isEqualTo(404);
        for (String open : List.of("/metrics", "/health/liveness", "/health/readiness")) {
            assertThat(client.write(get(open)).response().status()).isEqualTo(200);
        }
    }
}
