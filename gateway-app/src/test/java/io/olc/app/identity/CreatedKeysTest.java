package io.olc.app.identity;

import static io.olc.app.rig.Request.chat;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.olc.app.rig.Cli;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.TestGateway;
import io.olc.boot.LiveConfig;
import io.olc.boot.Stores;
import io.olc.model.Digests;
import io.olc.testing.TestRedis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

class CreatedKeysTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String TEAMS = "tenants: {'team-*': {}}\n";

    private record Made(String id, String key) {
        static Made by(TestGateway gateway, String command) {
            String[] words = Cli.ask(gateway, command).text().split("\\s+", -1);
            return new Made(words[1], words[3]);
        }
    }

    private final String pool = "pools: {main: {endpoints: ['%s'], models: [m]}}\n"
            .formatted(rig.backend().always(call -> call.complete(1, 1)).url());

    private static String answer(TestGateway gateway, String key) {
        Response response = gateway.send(chat().key(key));
        return response.status() == 200
                ? "200"
                : response.status() + " " + response.json().at("/error/message").asString();
    }

    private static Response post(TestGateway gateway, String target, String json) {
        return gateway.admin(
                Request.post(target, json).header("Host", "localhost").header("Content-Type", "application/json"));
    }

    @Test
    void keysLiveAndEndAcrossARestartAndAnOldBackup(@TempDir Path directory) throws IOException {
        TestGateway gateway = rig.ownGateway(pool + TEAMS, beans -> {});
        Made rotated = Made.by(gateway, "key create --tenant team-a --name nightly --expires 30d");
        Made leaked = Made.by(gateway, "key create --tenant team-ü");
        assertThat(answer(gateway, rotated.key())).isEqualTo("200");
        assertThat(gateway.onlyRecord().get("key_id").asString()).isEqualTo(rotated.id());
        Path backup = Files.writeString(
                directory.resolve("keys.json"), Cli.ask(gateway, "key export").text());
        assertThat(backup).content().contains(Digests.sha256Hex(leaked.key())).doesNotContain(leaked.key());

        Made next = Made.by(gateway, "key rotate " + rotated.id() + " --overlap 1h");
        Cli.ask(gateway, "key revoke " + leaked.id()).text();
        gateway.restart();
        assertThat(Cli.ask(gateway, "key import " + backup).text()).contains("changed: 0", "left so: 2");
        assertThat(Cli.ask(gateway, "key list").text())
                .containsPattern(rotated.id() + " +team-a +retiring +\\S+ +2030-01-01T01:00:00Z +2030-01-01T00:00:00Z")
                .containsPattern(next.id() + " +team-a +active +\\S+ +2030-01-31T00:00:00Z +never +nightly")
                .doesNotContain(leaked.id());
        assertThat(answer(gateway, leaked.key())).isEqualTo("401 The API key was revoked.");
        assertThat(answer(gateway, rotated.key())).isEqualTo("200");
        assertThat(gateway.bean(LiveConfig.class).get().tenants().withKeys()).containsExactly("team-a");

        gateway.clock().advance(Duration.ofHours(1));
        assertThat(answer(gateway, rotated.key())).isEqualTo("401 The API key expired at 2030-01-01T01:00:00Z.");
        assertThat(answer(gateway, next.key())).isEqualTo("200");

        gateway.reload(pool + "tenants: {other: {}}\n");
        assertThat(answer(gateway, next.key())).startsWith("401").contains("no longer has");
    }

    @Test
    void aRevocationTellsTheKeysLastUseOnAnotherReplica() {
        String yaml = pool
                + TEAMS
                + "redis: {url: '%s'}\n"
                        .formatted(rig.closing(TestRedis.standalone()).url());
        TestGateway used = rig.ownGateway(yaml, beans -> {});
        TestGateway other = rig.ownGateway(yaml, beans -> {});
        Made made = Made.by(used, "key create --tenant team-a");
        assertThat(answer(used, made.key())).isEqualTo("200");

        Rig.eventually(() -> assertThat(
                        other.admin(new Request("DELETE", "/api/keys/" + made.id(), "Host: localhost\r\n", ""))
                                .body())
                .contains("\"last_used\":\"2030-"));
    }

    @Test
    void rulesGrantsAndExplanationsKnowTenantsOfAGlobAndCreatedKeys() {
        TestGateway gateway = rig.gateway(pool + TEAMS);
        Made made = Made.by(gateway, "key create --tenant team-named");
        String rules = """
            rules:
              - {name: quota, per: tenant, limits: {requests: 5, reset: day, overrides: {team-named: 9}}}
              - {name: barred, match: {key: %s}, admission: deny}
            """.formatted(made.id());
        gateway.reload(pool + TEAMS + rules);

        assertThat(answer(gateway, made.key())).startsWith("403");
        assertThat(gateway.bean(LiveConfig.class).get().hasSeveralTenants()).isTrue();
        assertThat(post(gateway, "/api/explain", "{'key_id':'" + made.id() + "','model':'m'}")
                        .body())
                .contains("team-named", "barred");
        assertThat(Cli.ask(gateway, "grant --rule quota --per tenant=team-named --amount 1")
                        .text())
                .contains("10 of 10");
        Cli.ask(gateway, "grant --rule quota --per tenant=team-typo --amount 1")
                .assertFails(1, "no tenant 'team-typo'");
        Cli.ask(gateway, "key rotate " + made.id() + " --overlap 1h").assertFails(1, "Line 5 of the file names");

        assertThat(gateway.tryReload(pool + "tenants: {'team-**': {}, a: {}}\n"))
                .hasSize(1);
        assertThat(answer(gateway, made.key())).startsWith("403");
    }

    @Test
    void keysOfBothFilesExpireAndTheMostExactNameWins(@TempDir Path directory) throws IOException {
        TestGateway gateway = rig.gateway(pool + TEAMS);
        Instant end = Instant.ofEpochMilli(gateway.clock().epochMillis())
                .plusSeconds(60)
                .truncatedTo(ChronoUnit.SECONDS);
        Path keys = Files.writeString(
                directory.resolve("keys.yaml"),
                Stream.of("team-a", "team-b", "other")
                        .map(name -> "- {id: %s, tenant: %<s, sha256: %s, expires: '%s'}\n"
                                .formatted(name, Digests.sha256Hex(name), end))
                        .collect(Collectors.joining()));
        gateway.reload(pool
                + "keys-file: %s\ntenants: {'*': {models: x*}, 'team-*': {}, team-b: {models: x*}, a: {keys: {key: sk-a, expires: '%s'}}}\n"
                        .formatted(keys, end));

        assertThat(Stream.of("sk-a", "team-a").map(key -> answer(gateway, key))).containsOnly("200");
        assertThat(Stream.of("team-b", "other").map(key -> answer(gateway, key)))
                .allMatch(said -> said.matches("40[34] .*"));
        gateway.clock().advance(Duration.ofSeconds(60));
        assertThat(Stream.of("sk-a", "team-a").map(key -> answer(gateway, key)))
                .containsOnly("401 The API key expired at " + end + ".");
    }

    @Test
    void aChangeIsLoggedWithWhoMadeItAndWithoutTheKey() {
        TestGateway gateway = rig.gateway(pool + TEAMS);
        var logged = new ListAppender<ILoggingEvent>();
        var logger = (Logger) LoggerFactory.getLogger("io.olc.app.admin");
        logged.start();
        logger.addAppender(logged);
        rig.closing((AutoCloseable) () -> logger.detachAppender(logged));

        JsonNode made = post(gateway, "/api/keys?by=ops%0Aline", "{'tenant':'team-log'}")
                .json();
        String id = made.get("id").asString();
        assertThat(gateway.admin(new Request("DELETE", "/api/keys/" + id, "Host: localhost\r\n", ""))
                        .status())
                .isEqualTo(200);

        assertThat(logged.list)
                .map(ILoggingEvent::getFormattedMessage)
                .hasSize(2)
                .allSatisfy(line -> assertThat(line)
                        .contains(id, "127.0.0.1", "done")
                        .doesNotContain("\n", made.get("key").asString()))
                .anyMatch(line -> line.contains("by \"ops\\nline\""));
    }

    @Test
    void mistakesAreNamed() {
        TestGateway gateway = rig.gateway(pool + TEAMS);
        Cli.ask(gateway, "key create --tenant other").assertFails(1, "fits 'other'");
        Cli.ask(gateway, "key create --tenant team-*").assertFails(1, "without *");
        Cli.ask(gateway, "key create --tenant team-a --expires 30").assertFails(1, "is not a duration");
        Cli.ask(gateway, "key create --tenant team-a --expires 2020-01-01").assertFails(1, "has passed");
        assertThat(post(gateway, "/api/keys", "{'tenant':'team-a','expires':''}")
                        .body())
                .contains("is not a duration");
        Cli.ask(gateway, "key revoke key-0123456789abcdef").assertFails(1, "No created key has that id");
        assertThat(post(gateway, "/api/keys/import", "{'exported':'2020-01-01T00:00:00Z','keys':[]}")
                        .body())
                .contains("400 days old");
        Cli.ask(rig.gateway(pool), "key create --tenant a").assertFails(1, "lets anyone in");
    }

    @Test
    void replicasShareChangesAndNoneCallsAGoodKeyWrongWhileRedisIsAway() {
        TestRedis redis = rig.closing(TestRedis.standalone());
        String file = pool + TEAMS + "redis: {url: '%s', timeout: 5s}\n".formatted(redis.url());
        TestGateway one = rig.ownGateway(file, beans -> {});
        Rig.eventually(() -> assertThat(one.bean(Stores.class).degraded()).isFalse());
        Made kept = Made.by(one, "key create --tenant team-a");
        Made leaked = Made.by(one, "key create --tenant team-a");

        redis.kill();
        Cli.ask(one, "key create --tenant team-a").assertFails(1, "nothing was changed");
        Cli.ask(one, "key revoke " + leaked.id()).assertFails(1, "not known to be stored");
        assertThat(answer(one, kept.key())).isEqualTo("200");
        assertThat(answer(one, leaked.key())).startsWith("401");
        TestGateway late = rig.ownGateway(file, beans -> {});
        assertThat(answer(late, kept.key())).startsWith("503");
        assertThat(answer(late, "sk-wrong")).startsWith("401");

        redis.restart();
        Rig.eventually(() -> assertThat(answer(late, kept.key())).isEqualTo("200"));
        assertThat(answer(late, leaked.key())).isEqualTo("401 The API key was revoked.");
        Cli.ask(late, "key revoke " + kept.id()).text();
        Rig.eventually(() -> assertThat(answer(one, kept.key())).startsWith("401"));
    }
}
