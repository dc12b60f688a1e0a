package io.olc.app.status;

import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.app.server.GatewayServer;
import io.olc.config.ConfigReader;
import io.olc.config.source.FileSource;
import io.olc.model.Digests;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class FaultsShownTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    /** How many separate stretches of the Queue chart have a line. */
    private static final String STRETCHES = """
            const canvas = [...document.querySelectorAll('.chart')].find(chart => chart.innerText.startsWith('Queue')).querySelector('canvas');
            const pixels = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;
            const columns = Array(canvas.width).fill(' ');
            for (let i = 0; i < pixels.length; i += 4) {
              if (pixels[i + 3] > 100 && Math.abs(pixels[i] - pixels[i + 2]) > 60) columns[i / 4 % canvas.width] = 'x';
            }
            return columns.join('').match(/x+/g) ?? [];
            """;

    private static Browser open(TestGateway gateway) {
        Browser browser = rig.closing(new Browser());
        browser.open(gateway.adminUrl() + "/");
        return browser;
    }

    private static String tile(Browser browser, int number) {
        return String.join("", browser.texts(".verdict:nth-child(" + number + ")"));
    }

    private static JsonNode verdicts(TestGateway gateway) {
        return gateway.admin("/api/status").json().get("verdicts");
    }

    @Test
    void aBackendIsNamedForItsKeyItsSilenceAndItsRefusals() {
        ScriptedBackend locked = rig.backend().always(call -> call.answer(401, "{}"));
        ScriptedBackend busy = rig.backend().always(call -> call.answer(429, "{}"));
        ScriptedBackend hung = rig.backend();
        TestGateway gateway = rig.ownGateway("""
                pools:
                  locked: {endpoints: ['%s'], models: [locked], api-key: wrong}
                  busy: {endpoints: ['%s'], models: [busy]}
                  hung: {endpoints: ['%s'], models: [hung]}
                tenants: {search: {keys: sk-search}}
                """.formatted(locked.url(), busy.url(), hung.url()), beans -> {});
        gateway.send(Request.chat().key("sk-search").model("locked"));
        String busyId =
                gateway.send(Request.chat().key("sk-search").model("busy")).header("x-request-id");
        gateway.open(Request.stream().key("sk-search").model("hung"));
        BackendCall held = hung.next();
        Browser browser = open(gateway);

        eventually(() -> assertThat(tile(browser, 4)).contains("Key refused", "Pool 'locked' at " + locked.url()));
        assertThat(tile(browser, 1)).contains("Fine");
        assertThat(browser.texts("#refusals tr"))
                .satisfiesExactly(
                        row -> assertThat(row).contains(busyId, busy.url() + " answered 429: it is too busy"),
                        row -> assertThat(row).contains("answered 401", "api-key of pool 'locked'"));

        browser.strings("getSelection().selectAllChildren(document.querySelector('.verdict h2')); return []");
        gateway.clock().advance(Duration.ofSeconds(20));
        eventually(() -> assertThat(tile(browser, 4))
                .contains("Not answering", hung.url() + ". It has had calls for 20 seconds"));
        assertThat(browser.strings("return [getSelection().toString().trim()]")).containsExactly("Callers");
        assertThat(browser.texts("#endpoints .state")).containsExactly("Key refused", "Not answering", "Healthy");
        browser.photograph("backends");

        held.beginStream().chunk(BackendCall.token("Hi"));
        eventually(() -> assertThat(verdicts(gateway).toString()).doesNotContain("Not answering"));
    }

    @Test
    void aKeyIsTheCallersOnlyIfTheGatewayPassesItOn() {
        ScriptedBackend locked = rig.backend()
                .always(call -> call.answer(401, "{}"))
                .page("/v1/models", probe -> probe.answer(401, "{}"));
        String yaml = "pools: {main: {endpoints: ['" + locked.url() + "']%s}}\n";
        TestGateway gateway = rig.ownGateway(yaml.formatted(""), beans -> {});
        gateway.send(Request.chat().key("sk-own"));
        eventually(() -> assertThat(verdicts(gateway).findValuesAsString("headline"))
                .containsExactly("Sending bad calls", "Fine", "Not used", "Fine"));

        gateway.reload(yaml.formatted(", api-key: wrong"));
        gateway.send(Request.chat().key("sk-own"));
        eventually(() ->
                assertThat(verdicts(gateway).at("/gpus/headline").asString()).isEqualTo("Key refused"));
    }

    @Test
    void theGatewayNamesEachOfItsOwnFaultsAndARestartLeavesAGap(@TempDir Path directory) throws IOException {
        Path keys = Files.writeString(
                directory.resolve("keys.yaml"),
                "- {tenant: ads, id: web, sha256: " + Digests.sha256Hex("sk-ads") + "}\n");
        Path file = directory.resolve("olc.yaml");
        Path logs = Files.createDirectory(directory.resolve("logs"));
        String yaml = """
                listen: 127.0.0.1:0
                state-dir: %1$s/state
                usage-log: %1$s/logs/usage.jsonl
                keys-file: %1$s/keys.yaml
                pools: {main: {endpoints: ['%2$s'], models: [m]}}
                jwt: {issuer: '%3$s', audience: olc, tenant-claim: team}
                notify: {url: '%3$s/hook'}
                rules: [{name: one, per: tenant, limits: {requests: 1, reset: never}}]
                """.formatted(
                directory, rig.backend().always(call -> call.complete(1, 1)).url(), rig.unreachable());
        Files.writeString(file, yaml + "admin: {listen: '127.0.0.1:0'}\n");
        Browser browser = rig.closing(new Browser());
        try (GatewayServer gateway = GatewayServer.start(new FileSource(file), new ConfigReader(Map.of()))) {
            browser.open(gateway.adminUrl() + "/");
            Files.writeString(
                    file,
                    yaml + "admin: {listen: '127.0.0.1:" + gateway.adminUrl().getPort() + "'}\n");
            Files.move(logs, directory.resolve("old-logs"));
            Files.writeString(logs, "not a directory");
            try (RawClient client = new RawClient(gateway.url())) {
                assertThat(client.write(Request.chat().key("sk-ads")).response().status())
                        .isEqualTo(200);
            }
            Files.writeString(keys, Files.readString(keys) + "- {tenant: typo}\n");

            eventually(() -> assertThat(tile(browser, 2))
                    .contains(
                            "Usage log failing",
                            "Keys file has errors",
                            "Issuer unreachable",
                            "Needs a restart. The edit of admin.listen",
                            "Notices failing"));
            assertThat(browser.texts("#errors")).singleElement().asString().contains("keys.yaml:2");
            eventually(() -> assertThat(browser.strings(STRETCHES)).hasSize(1));
            browser.photograph("gateway");
            Files.delete(logs);
            Files.createDirectory(logs);
        }
        rig.closing(GatewayServer.start(new FileSource(file), new ConfigReader(Map.of())));
        eventually(() -> assertThat(browser.strings(STRETCHES)).hasSize(2));
        assertThat(tile(browser, 2)).doesNotContain("Needs a restart", "Usage log failing");
        browser.photograph("restarted");
    }
}
