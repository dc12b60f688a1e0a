package io.olc.app.status;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Io;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.testing.TestRedis;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.interactions.Actions;
import tools.jackson.databind.JsonNode;

class TeamPageTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String HOSTILE = "<img src=x onerror=alert(1)>";
    private static final String KEY = "sk-search";

    private final ScriptedBackend backend = rig.backend().always(call -> call.complete(7000, 3000));
    private final Browser browser = rig.closing(new Browser());

    private void press(CharSequence... keys) {
        new Actions(browser.chrome()).sendKeys(keys).perform();
    }

    private void block(String... urls) {
        browser.chrome().executeCdpCommand("Network.setBlockedURLs", Map.of("urls", List.of(urls)));
    }

    private void awaitText(String selector, String... parts) {
        eventually(() -> assertThat(String.join("\n", browser.texts(selector))).contains(parts));
    }

    private static void grant(TestGateway gateway, String amount) {
        String body = "{'rule': 'budget', 'per': {'tenant': 'search'}, 'amount': " + amount + "}";
        gateway.admin(Request.post("/api/grant", body)
                .header("Host", "localhost")
                .header("Content-Type", "application/json"));
    }

    private void refresh() {
        browser.strings("document.dispatchEvent(new Event('visibilitychange')); return []");
    }

    /** Leaves a picture in {@code target}, for a person to look at. */
    private void assertFits(int width, String name) {
        browser.chrome()
                .executeCdpCommand(
                        "Emulation.setDeviceMetricsOverride",
                        Map.of(
                                "width",
                                width,
                                "height",
                                width < 500 ? 2000 : 1100,
                                "deviceScaleFactor",
                                1,
                                "mobile",
                                false));
        assertThat(browser.strings(
                        "const page = document.documentElement; return [page.scrollWidth - page.clientWidth]"))
                .containsExactly("0");
        Io.run(() -> Files.write(
                Path.of("target", "team-" + name + ".png"), browser.chrome().getScreenshotAs(OutputType.BYTES)));
    }

    @Test
    void aTeamReadsItsPageByKeyboardBehindAPrefixAndIsToldOfOutages() {
        TestRedis redis = rig.closing(TestRedis.standalone());
        TestGateway gateway = rig.ownGateway("""
                redis: {url: '%s', timeout: 5s}
                pools: {main: {endpoints: ['%s'], models: [m, small]}}
                tenants: {search: {keys: [sk-search, sk-batch]}}
                tags: {user: {header: X-User}}
                record-tags: [user]
                prices: {currency: USD, models: {m: {input: 100, output: 100}, small: {input: 10, output: 10}}}
                rules:
                  - {name: budget, per: tenant, message: '%s', limits: [{spend: 7, reset: never}]}
                  - {name: pace, per: tenant, limits: [{tokens: 5M, every: 720h}, {requests: 1000, reset: month}]}
                  - {name: everyone, limits: [{requests: 5000, every: 1m}]}
                """.formatted(redis.url(), backend.url(), HOSTILE), beans -> {});
        TestGateway front =
                rig.gateway("routes: [{id: llm, uri: '%s', predicates: [Path=/llm/**], filters: [StripPrefix=1]}]\n"
                        .formatted(gateway.url()));
        for (int i = 0; i < 8; i++) {
            gateway.clock().advance(Duration.ofHours(i < 3 ? 24 : 3));
            Request call = chat("'max_tokens':1").model(i % 4 == 1 ? "small" : "m");
            gateway.send(call.key(i % 3 == 0 ? "sk-batch" : KEY)
                    .header("X-User", i == 2 ? HOSTILE + "w".repeat(70) : "user-" + i % 3));
        }
        eventually(() -> {
            gateway.clock().advance(Duration.ofSeconds(1));
            JsonNode usage = gateway.send(Request.get("/olc/usage").key(KEY)).json();
            assertThat(List.of("days", "hours", "keys"))
                    .allSatisfy(part -> assertThat(usage.get(part)
                                    .valueStream()
                                    .mapToInt(row -> row.get("requests").asInt())
                                    .sum())
                            .isEqualTo(part.equals("hours") ? 7 : 8));
        });

        grant(gateway, "0.2");

        String page = front.url() + "/llm/olc";
        browser.open(page);
        eventually(() -> assertThat(browser.strings("return [document.activeElement.type]"))
                .containsExactly("password"));
        press("sk-wrong", Keys.ENTER);
        awaitText("#outage", "does not accept this key");
        assertFits(375, "wrong-key");
        assertThat(browser.complaints()).allMatch(complaint -> complaint.contains("401"));
        press(" " + KEY, Keys.ENTER);
        awaitText(
                ".allowance",
                "1.00 USD left of 7.20 USD, with 0.20 USD granted",
                "Running low",
                "Never resets",
                "every 30 days",
                "Shared with other teams");
        awaitText("#totals", "6.20 USD", "56,000");
        awaitText("#shares", HOSTILE, "By key");

        gateway.send(chat("'max_tokens':1").key(KEY));
        assertThat(gateway.send(chat().key(KEY)).status()).isEqualTo(429);
        gateway.clock().advance(Duration.ofMinutes(5));
        press(Keys.TAB, Keys.TAB, Keys.ARROW_DOWN);
        awaitText(".allowance.BAD", "0.00 USD left", "Nothing left");
        awaitText("#refused", "5 minutes ago", HOSTILE);
        press(Keys.TAB, Keys.ARROW_DOWN, Keys.TAB, Keys.ARROW_LEFT, Keys.ARROW_LEFT);
        awaitText("#days .readout", "2 Jan: 10,000 tokens");
        assertFits(375, "phone");
        assertFits(1280, "desktop");
        assertThat(browser.texts("main img")).isEmpty();
        assertThat(browser.complaints()).isEmpty();
        assertThat(browser.requests()).isNotEmpty().allMatch(url -> url.startsWith(page) && !url.contains("sk-"));
        assertThat(
                        browser.strings(
                                "return [localStorage.length, sessionStorage.length, document.cookie, document.querySelector('#key').value]"))
                .containsExactly("0", "0", "", "");

        grant(gateway, "0.0001");
        refresh();
        awaitText(".allowance.BAD", "Too little for a call 5 minutes ago");
        grant(gateway, "1");
        refresh();
        awaitText(".allowance.WARN", "1.00 USD left", "Running low");

        redis.kill();
        gateway.clock().advance(Duration.ofSeconds(1));
        browser.type("#period", Keys.ARROW_UP);
        awaitText("#outage", "cannot reach Redis", "may be out of date");
        awaitText(".stale .allowance", "1.00 USD left");
        assertFits(1280, "no-redis");

        front.reload("routes: [{id: llm, uri: '%s', predicates: [Path=/llm/**]}]\n".formatted(rig.unreachable()));
        browser.type("#period", Keys.ARROW_DOWN);
        awaitText("#outage", "could not be reached");
        block("*");
        rig.closing(this::block);
        browser.type("#period", Keys.ARROW_DOWN);
        awaitText("#outage", "The gateway is not answering");

        browser.type("#forget", Keys.ENTER);
        assertThat(browser.texts("body")).singleElement().asString().doesNotContain("search", "USD");
    }
}
