package io.olc.app.status;

import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.model.Digests;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;

class BudgetsShownTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String MARKUP = "<img src=x>";

    /** Whatever reaches past the screen, or has to be scrolled sideways. */
    private static final String OFF_SCREEN = """
            return [...document.querySelectorAll('body *:not(.plot *)')].filter(e => e.checkVisibility())
              .filter(e => e.getBoundingClientRect().right > 360 || (e.matches('.scroll') && e.scrollWidth > e.clientWidth))
              .map(e => e.outerHTML.slice(0, 80))
            """;

    private static List<String> meters(Browser browser) {
        return browser.texts(".meter").stream()
                .map(text -> text.replaceAll("[\\s\\u00a0]+", " ").strip())
                .toList();
    }

    private static void tabTo(Browser browser, String selector) {
        for (int i = 0; i < 12 && browser.texts(selector + ":focus").isEmpty(); i++) {
            browser.press(Keys.TAB);
        }
        assertThat(browser.texts(selector + ":focus-visible")).hasSize(1);
    }

    @Test
    void everyTenantsBudgetIsFoundOnAPhoneByKeyboard(@TempDir Path directory) throws IOException {
        Path keys = Files.writeString(directory.resolve("keys.yaml"), """
                - {tenant: ads, id: web, sha256: %s}
                - {tenant: '%s', id: a-key-with-a-very-long-name-that-has-to-fit-on-a-small-screen, sha256: %s}
                """.formatted(
                        Digests.sha256Hex("sk-ads"), MARKUP, Digests.sha256Hex("sk-idle")));
        ScriptedBackend backend = rig.backend().always(call -> call.complete(999_999, 0));
        TestGateway gateway = rig.ownGateway("""
                pools: {main: {endpoints: ['%s'], models: [big, small]}}
                keys-file: %s
                prices: {currency: EUR, models: {big: {input: 5, output: 0}, small: {input: 0.001, output: 0}}}
                tags: {user: {header: X-User}}
                rules:
                  - {name: budget, match: {model: big}, per: tenant, limits: {spend: 5, reset: month}}
                  - {name: chat, match: {path: /v1/chat/completions}, per: [tenant, model], limits: {requests: 10, reset: day}}
                  - {name: keys, per: key, limits: {requests: 1000, reset: never}}
                  - {name: users, per: user, limits: {requests: 50, every: 1m}}
                """.formatted(backend.url(), keys), beans -> {});
        Request call = Request.chat().key("sk-ads").model("big");
        assertThat(gateway.send(call).status()).isEqualTo(200);
        String refusedId =
                gateway.send(Request.chat().key("sk-ads").model("big")).header("x-request-id");
        Browser browser = rig.closing(new Browser());
        browser.beAPhone();
        browser.open(gateway.adminUrl() + "/");

        eventually(() -> assertThat(browser.texts("#tenants td:first-child")).containsExactlyInAnyOrder("ads", MARKUP));
        assertThat(browser.texts("main img")).isEmpty();
        assertThat(browser.strings(OFF_SCREEN)).isEmpty();
        browser.photograph("phone");
        tabTo(browser, "#tenant-search");
        browser.press("ads");
        eventually(() -> assertThat(meters(browser))
                .containsExactly(
                        "budget: 5 EUR per month 0.000005 EUR left Nearly spent 4.99 EUR used of 5.00 EUR · resets in 31 days only calls that match its model",
                        "chat: 10 requests per day 9 left 1 used of 10 · resets in 1 day model big · only calls that match its path",
                        "keys: 1,000 requests in all 999 left 1 used of 1,000 · never resets key web",
                        "chat: 10 requests per day 10 left 0 used of 10 · resets in 1 day model small · only calls that match its path",
                        "users: 50 requests every minute for each user · olc explain reads one of them"));

        grant(gateway, "2.5");
        eventually(() -> assertThat(meters(browser).get(0))
                .contains("2.50 EUR left 4.99 EUR used of 7.50 EUR", "with 2.50 EUR granted"));
        assertThat(gateway.send(call).status()).isEqualTo(200);
        eventually(() -> assertThat(meters(browser).get(0)).contains("0.00 EUR left Spent 9.99 EUR used of 7.50 EUR"));

        tabTo(browser, "#refusal-search");
        browser.press(" X-Request-Id: " + refusedId + " ");
        eventually(() -> assertThat(browser.texts("#refusals tr"))
                .singleElement()
                .asString()
                .contains(refusedId, "429 insufficient_quota", "rule budget", "Retry in 31 days.", "at "));
        assertThat(browser.complaints()).isEmpty();
    }

    private static void grant(TestGateway gateway, String amount) {
        String body = "{\"rule\": \"budget\", \"per\": {\"tenant\": \"ads\"}, \"amount\": " + amount + "}";
        assertThat(gateway.admin(Request.post("/api/grant", body)
                                .header("Host", "localhost")
                                .header("Content-Type", "application/json"))
                        .status())
                .isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "  ID\t",
                "x-request-id: ID",
                "< X-Request-Id: ID\r\n",
                "\"request_id\": \"ID\",",
                "`ID`",
                "\u00a0ID\u200b",
                "Request ID ID"
            })
    void anIdIsFoundHoweverItWasCopied(String pasted) {
        String id = "req_" + "0a".repeat(12);
        int at = pasted.lastIndexOf("ID");
        for (String each : List.of(id, "edge 42")) {
            assertThat(CallFinder.unwrapped(pasted.substring(0, at) + each + pasted.substring(at + 2)))
                    .isEqualTo(each);
        }
        assertThat(CallFinder.unwrapped(id.substring(0, 9) + " " + id.substring(9)))
                .isEqualTo(id);
    }
}
