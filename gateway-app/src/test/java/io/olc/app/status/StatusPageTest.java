package io.olc.app.status;

import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.mock.MockSettings;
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
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;
import tools.jackson.databind.JsonNode;

class StatusPageTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String HOSTILE = "<img src=x onerror=alert(1)>";

    /** Axes and grids are grey, so a strong colour is a line. */
    private static final String CHARTS_WITH_LINES = """
            return [...document.querySelectorAll('.chart')].filter(chart => chart.checkVisibility()).filter(chart => {
              const canvas = chart.querySelector('canvas');
              const pixels = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;
              return pixels.some((red, i) => i % 4 == 0 && pixels[i + 3] > 200 && Math.abs(red - pixels[i + 2]) > 60);
            }).map(chart => chart.querySelector('h2').innerText)
            """;

    @Test
    void anOperatorFindsARefusalInABrowser(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("olc.yaml");
        String yaml = """
                listen: 127.0.0.1:0
                admin: {listen: "0.0.0.0:0", token: an-operators-long-token}
                state-dir: %1$s/state
                usage-log: %1$s/usage.jsonl
                pools: {main: {endpoints: ['%2$s'], models: [m], concurrency: 8}}
                tenants: {search: {keys: sk-search}}
                rules: [{name: small, per: tenant, message: '%3$s', limits: [{requests: 2, every: 1h}]}]
                """.formatted(
                directory,
                rig.mock(MockSettings.defaults().withModels("m").withInstant()).url(),
                HOSTILE);
        Files.writeString(file, yaml);
        Browser browser = rig.closing(new Browser());
        try (GatewayServer gateway = GatewayServer.start(new FileSource(file), new ConfigReader(Map.of()))) {
            for (int i = 0; i < 3; i++) {
                send(gateway, Request.stream());
            }
            String refusedId = send(gateway, Request.stream()).header("x-request-id");
            send(gateway, Request.stream().model(HOSTILE));

            String page = "http://127.0.0.1:" + gateway.adminUrl().getPort() + "/";
            browser.open(page);
            eventually(() -> assertThat(browser.texts("#login")).hasSize(1));
            assertThat(browser.complaints()).allMatch(complaint -> complaint.contains("401"));
            browser.type("#token", "an-operators-long-token", Keys.ENTER);
            eventually(() -> assertThat(browser.texts(".verdict .state"))
                    .containsExactly("Over their limits", "Fine", "Not used", "Fine"));
            Files.writeString(file, yaml + "'" + HOSTILE + "': 1");

            browser.open(page);
            eventually(
                    () -> assertThat(browser.texts("#refusals tr")).hasSize(3).allMatch(row -> row.contains(HOSTILE)));
            assertThat(browser.texts("#tenants .meter"))
                    .singleElement()
                    .asString()
                    .contains("2 requests every hour", "0 left", "2 used of 2");
            assertThat(browser.texts("#endpoints .state")).containsExactly("Healthy");
            assertThat(browser.texts(".plot > .muted")).containsExactly("Infinite: nothing is throttled");
            eventually(() -> assertThat(browser.texts("#errors"))
                    .singleElement()
                    .asString()
                    .contains(HOSTILE));
            assertThat(browser.texts("main img")).isEmpty();

            browser.type("#refusal-search", refusedId);
            eventually(() -> assertThat(browser.texts("#refusals tr"))
                    .singleElement()
                    .asString()
                    .contains(refusedId, "Rule 'small' allows 2 requests"));
            assertThat(browser.complaints()).isEmpty();
            assertThat(browser.requests()).isNotEmpty().allMatch(url -> url.startsWith(page));
            eventually(() -> assertThat(browser.strings(CHARTS_WITH_LINES))
                    .containsExactly("Time to first token", "Queue", "Traffic", "Refusals and failures"));
        }
        eventually(() ->
                assertThat(browser.texts("#outage")).singleElement().asString().contains("not answering"));
    }

    @Test
    void anAbsentRedisIsBlamedAndTenantsAreStillListed() {
        TestGateway gateway = rig.ownGateway(
                """
                redis: {url: 'redis://127.0.0.1:%d', on-failure: deny}
                pools: {main: {endpoints: ['%s'], models: [m]}}
                rules: [{name: all, limits: [{requests: 9, every: 1h}]}]
                """.formatted(rig.unreachable().getPort(), rig.backend().url()), beans -> {});
        assertThat(gateway.send(Request.chat()).status()).isEqualTo(503);

        eventually(() -> assertThat(gateway.admin("/api/status/tenants")
                        .json()
                        .at("/tenants/0/unserved")
                        .asInt())
                .isEqualTo(1));
        JsonNode verdicts = gateway.admin("/api/status").json().get("verdicts");
        assertThat(verdicts.findValuesAsString("level")).containsExactly("OK", "OK", "BAD", "OK");
    }

    private static Response send(GatewayServer gateway, Request request) {
        try (RawClient client = new RawClient(gateway.url())) {
            return client.write(request.key("sk-search")).response();
        }
    }

    @Test
    void aDeadBackendIsBlamedAndThousandsOfTenantsAreSearched() {
        String tenants = IntStream.range(0, 2000)
                .mapToObj(i -> "t%1$d: {keys: sk-t%1$d}".formatted(i))
                .collect(Collectors.joining(", "));
        TestGateway gateway = rig.ownGateway("""
                pools: {main: {endpoints: ['%s'], models: [m], max-wait: {standard: 0s}}}
                tenants: {%s}
                """.formatted(rig.unreachable(), tenants), beans -> {});
        gateway.send(Request.chat().key("sk-t1500"));

        eventually(() -> assertThat(gateway.admin("/api/status/tenants")
                        .json()
                        .at("/tenants/0/name")
                        .asString())
                .isEqualTo("t1500"));
        assertThat(gateway.admin("/api/status/tenants").json().get("tenants")).hasSize(20);
        assertThat(gateway.admin("/api/status/tenants?q=T1999")
                        .json()
                        .get("matched")
                        .asInt())
                .isEqualTo(1);
        JsonNode verdicts = gateway.admin("/api/status").json().get("verdicts");
        assertThat(verdicts.valueStream().map(tile -> tile.get("level").asString()))
                .containsExactly("OK", "OK", "UNUSED", "BAD");
        assertThat(gateway.admin("/api/status?after=noon").status()).isEqualTo(400);
    }
}
