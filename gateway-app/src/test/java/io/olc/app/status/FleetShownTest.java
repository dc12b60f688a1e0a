package io.olc.app.status;

import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.mock.MockSettings;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.TestGateway;
import io.olc.boot.LiveConfig;
import io.olc.model.ManualClock;
import io.olc.proxy.client.Drain;
import io.olc.redis.RedisLink;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;
import tools.jackson.databind.JsonNode;

class FleetShownTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String MARKUP = "<img src=x>";
    private static final String UNKNOWN_CALL = "/api/calls?id=req_" + "0".repeat(24);

    /** Pools trade their slots only as time passes. */
    private static TestGateway inRealTime(String yaml) {
        return rig.ownGateway(yaml, beans -> beans.removeBeanDefinition(ManualClock.class.getName()));
    }

    @Test
    void eachReplicaShowsTheWholeFleet() {
        TestRedis redis = rig.closing(TestRedis.standalone(TestRedis.Option.ACL));
        String yaml = """
                redis: {url: '%s'}
                pools:
                  main: {endpoints: ['%s'], models: [m]}
                  slow: {endpoints: ['%s'], models: [slow], concurrency: 1, max-wait: {standard: 5m}}
                tenants: {search: {keys: sk-search, weight: 4}, ads: {keys: sk-ads}}
                """.formatted(
                redis.url(),
                rig.mock(MockSettings.defaults().withModels("m").withInstant()).url(),
                rig.backend().url());
        TestGateway there = inRealTime(yaml);
        TestGateway here = inRealTime(yaml);
        Browser browser = rig.closing(new Browser());
        browser.open(here.adminUrl() + "/");

        String ownId = here.send(Request.chat().key("sk-ads")).header("x-request-id");
        String servedId = there.send(Request.chat().key("sk-search").header("x-request-id", "edge-42"))
                .header("x-request-id");
        there.send(Request.chat().key("sk-search"));
        there.send(Request.chat().key("sk-search"));
        String refusedId = there.send(Request.chat().key("sk-ads").model(MARKUP).header("x-request-id", MARKUP))
                .header("x-request-id");
        for (int i = 0; i < 3; i++) {
            there.open(Request.stream().key("sk-ads").model("slow"));
        }

        eventually(() -> assertThat(browser.texts(".shares tbody tr"))
                .map(row -> row.strip().replaceAll("\\s+", " "))
                .containsExactlyInAnyOrder("search standard 4 0 75%", "ads standard 1 0 25%", "ads standard 1 2 0%"));
        eventually(() -> assertThat(browser.texts(".verdict"))
                .anyMatch(tile -> tile.contains("1 of the last minute's 5 calls"))
                .anyMatch(tile -> tile.contains("Files differ"))
                .anyMatch(tile -> tile.contains("Queued now: 0 batch, 2 other")));
        assertThat(browser.texts("#replicas .state")).containsExactly("Serving", "Serving", "Differs");
        browser.type("#refusal-search", refusedId);
        eventually(() -> assertThat(browser.texts("#refusals tr"))
                .singleElement()
                .asString()
                .contains(refusedId, "sent as " + MARKUP));
        assertThat(browser.texts("main img")).isEmpty();
        assertThat(browser.complaints()).isEmpty();

        browser.type("#refusal-search", Keys.chord(Keys.CONTROL, "a"), "edge-42");
        JsonNode served = here.admin("/api/calls?id=" + servedId).json();
        assertThat(served.at("/call/tenant").asString()).isEqualTo("search");
        assertThat(served.at("/call/outcome").asString()).isEqualTo("completed");
        assertThat(here.admin(UNKNOWN_CALL).status()).isEqualTo(404);
        assertThat(here.admin("/api/calls?id=").status()).isEqualTo(400);
        assertThat(here.admin("/api/calls?id=edge-42")
                        .json()
                        .at("/call/request_id")
                        .asString())
                .isEqualTo(servedId);
        eventually(() -> assertThat(browser.texts("#refusals tr"))
                .singleElement()
                .asString()
                .contains(servedId, "Status 200"));

        // An older version beats like any other, and posts nothing.
        RedisLink older = rig.closing(new RedisLink(Objects.requireNonNull(
                here.bean(LiveConfig.class).get().config().redis())));
        older.start();
        here.tryReload(yaml + "unknown: 1\n");
        eventually(() -> assertThat(
                        there.admin("/api/fleet").json().get("warnings").toString())
                .contains("was refused at", "Another file", "1 more replica"));
        assertThat(there.admin(UNKNOWN_CALL).status()).isEqualTo(503);
        there.bean(Drain.class).run(Duration.ZERO);
        eventually(() -> assertThat(browser.texts("#replicas .state")).contains("Draining"));

        redis.kill();
        eventually(() -> assertThat(browser.texts("#scope")).containsExactly("This replica only: Redis is away"));
        assertThat(here.admin("/api/calls?id=" + ownId).status()).isEqualTo(200);
        Response unasked = here.admin(UNKNOWN_CALL);
        assertThat(unasked.status()).isEqualTo(503);
        assertThat(unasked.body()).contains("Redis is away");

        redis.restart();
        eventually(() ->
                assertThat(here.admin("/api/fleet").json().get("replicas")).hasSize(2));
    }
}
