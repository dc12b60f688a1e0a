package io.olc.app.gateway.admin;

import static io.olc.app.rig.Cli.ask;
import static io.olc.app.rig.Cli.olc;
import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Request.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.model.Digests;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class ExplainTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final ScriptedBackend backend = rig.backend();
    private final String file = """
            pools: {main: {endpoints: ['%1$s'], models: [m, big]}}
            routes: [{id: audio, uri: '%1$s', predicates: [Path=/audio/**], metadata: {cost: 500}}]
            tenants:
              a: {keys: [{id: web, sha256: %2$s}], models: [m]}
              b: {keys: [sk-b]}
            tags: {user: {header: X-User}}
            sessions: {messages: 5}
            rules:
            - {name: teams, per: tenant, limits: [{tokens: 1000, reset: month}]}
            - {name: users, per: user, priority: batch, match: {user: '*'}, limits: [{requests: 1, every: 1m}]}
            - {name: all, limits: [{requests: 100, every: 1m}]}
            - {name: big, match: {model: big, tenant: b}, limits: [{concurrency: 2}]}
            - {name: trial, mode: shadow, match: {stream: true}, admission: deny}
            - {name: banned, match: {ip: 192.0.2.0/24}, admission: deny}
            """.formatted(backend.url(), Digests.sha256Hex("sk-a"));

    private TestGateway start() {
        backend.always(call -> call.complete(70, 30));
        return rig.gateway(file);
    }

    @Test
    void saysWhatARealCallIsToldAndChangesNothing() {
        TestGateway gateway = start();
        String explain = "explain --key-id web --model m --tag user=ann -H X-Session-Id:s --json";
        Request call = chat().key("sk-a").header("X-User", "ann").header("X-Session-Id", "s");

        JsonNode before = ask(gateway, explain).json();
        assertThat(before.get("refusal").isNull()).isTrue();
        assertThat(before.get("priority").asString()).isEqualTo("batch");
        assertThat(before.get("limits").findValuesAsString("rule"))
                .containsExactly("teams", "users", "all", "sessions");
        assertThat(ask(gateway, explain).json()).isEqualTo(before);
        assertThat(gateway.records()).isEmpty();

        assertThat(gateway.send(call).status()).isEqualTo(200);
        gateway.awaitIdle();
        JsonNode after = ask(gateway, explain).json();
        assertThat(after.get("limits").findValuesAsString("remaining")).containsExactly("900", "0", "99", "4");
        assertThat(after.at("/refusal/message"))
                .isEqualTo(gateway.send(call).json().at("/error/message"));
        assertThat(ask(gateway, "explain --tenant a --model m --input-tokens 901")
                        .text())
                .contains("429 insufficient_quota", "key=web");
    }

    @Test
    void explainsEveryStage(@TempDir Path directory) throws IOException {
        TestGateway gateway = start();
        Path body = Files.writeString(
                directory.resolve("body.json"), chat("'max_tokens':5").body());

        assertThat(ask(gateway, "explain --key sk-b --body " + body).text())
                .contains("passes", "tenant=b", Request.CHAT_ESTIMATE + " of input, 5 reserved")
                .doesNotContain("sk-b");
        assertThat(ask(gateway, "explain --key sk-none").text()).contains("401 invalid_api_key");
        assertThat(ask(gateway, "explain --tenant a --model big").text()).contains("403 access_denied");
        assertThat(ask(gateway, "explain --tenant a --model m --ip 192.0.2.7").text())
                .contains("Rule 'banned' denies");
        assertThat(ask(gateway, "explain --tenant a --model m --stream").text()).contains("passes", "In shadow: 403");
        assertThat(ask(gateway, "explain --tenant a --path /x/../audio/y").text())
                .contains("route=audio", "500 of input");
        assertThat(ask(gateway, "explain --tenant a --path /nothing").text()).contains("404 not_found");
        ask(gateway, "explain --tenant c").assertFails(1, "no tenant 'c'");
        ask(gateway, "explain --tenant b --key-id web").assertFails(1, "no key");
        ask(gateway, "explain --tenant a --tag usr=x").assertFails(1, "usr", "[user]");
        ask(gateway, "explain --tenant a --ip nowhere").assertFails(1, "not an IP address");
        olc("explain", "--admin", rig.unreachable().toString()).assertFails(1, "Cannot connect");
    }

    @Test
    void aFileAloneGivesTheSameAnswer(@TempDir Path directory) throws IOException {
        String config = Files.writeString(directory.resolve("olc.yaml"), file).toString();
        JsonNode offline = olc(
                        "explain",
                        "--config",
                        config,
                        "--key",
                        "sk-b",
                        "--model",
                        "big",
                        "--input-tokens",
                        "1001",
                        "--json")
                .json();
        JsonNode live = ask(start(), "explain --key sk-b --model big --input-tokens 1001 --json")
                .json();

        assertThat(offline.at("/refusal/status").asInt()).isEqualTo(413);
        assertThat(offline.get("refusal")).isEqualTo(live.get("refusal"));
        assertThat(offline.get("rules")).isEqualTo(live.get("rules"));
    }

    @Test
    void aCallerSeesOnlyItsOwnFigures() {
        TestGateway gateway = start();
        gateway.send(chat().key("sk-a").header("X-Session-Id", "s"));
        gateway.awaitIdle();
        Request limits = get("/olc/limits");

        JsonNode own =
                gateway.send(limits.key("sk-a").header("X-Session-Id", "s")).json();
        assertThat(own.findValuesAsString("rule")).containsExactly("teams", "all", "sessions");
        assertThat(own.findValuesAsString("remaining")).containsExactly("900", "4");
        JsonNode other =
                gateway.send(limits.key("sk-b").header("X-Session-Id", "s")).json();
        assertThat(other.findValuesAsString("rule")).contains("big");
        assertThat(other.findValuesAsString("used")).containsOnly("0");
        assertThat(gateway.send(get("/olc/limits?model=m").key("sk-b")).json().findValuesAsString("rule"))
                .containsExactly("teams", "all");
        assertThat(gateway.send(get("/olc/limits?model=big").key("sk-a")).status())
                .isEqualTo(403);
        assertThat(gateway.send(limits).status()).isEqualTo(401);
    }
}
