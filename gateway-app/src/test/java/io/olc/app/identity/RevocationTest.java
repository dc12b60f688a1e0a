package io.olc.app.identity;

import static io.olc.app.rig.Request.chat;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.model.Digests;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class RevocationTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static String keysFrom(int first) {
        return IntStream.range(first, 10_000)
                .mapToObj(i -> "- {id: k%d, tenant: search, sha256: %s}\n".formatted(i, Digests.sha256Hex("sk-" + i)))
                .collect(joining());
    }

    @Test
    void oneOfTenThousandKeysIsRevokedWhileBothFilesHaveErrors(@TempDir Path directory) throws IOException {
        ScriptedBackend backend = rig.backend().always(call -> call.complete(1, 1));
        Path keys = Files.writeString(directory.resolve("keys.yaml"), keysFrom(0));
        String file = """
                pools: {main: {endpoints: ['%s'], models: [m]}}
                tenants: {search: {}}
                keys-file: %s
                rules: [{name: banned, match: {key: k7}, admission: deny}]
                """.formatted(backend.url(), keys);
        TestGateway gateway = rig.gateway(file);
        assertThat(gateway.send(chat().key("sk-0")).status()).isEqualTo(200);
        assertThat(gateway.onlyRecord().get("key_id").asString()).isEqualTo("k0");
        assertThat(backend.next().headers().get("Authorization")).isNull();
        assertThat(gateway.send(chat().key("sk-7")).status()).isEqualTo(403);

        assertThat(gateway.tryReload(file.replace("keys.yaml", "missing.yaml")))
                .singleElement()
                .asString()
                .contains("no such file");
        Files.writeString(keys, keysFrom(1) + "- {id: half}");

        gateway.awaitMetric("olc_keys_file_valid", 0);
        assertThat(gateway.send(chat().key("sk-0")).verdict()).isEqualTo("401 invalid_api_key");
        assertThat(gateway.send(chat().key("sk-9999")).status()).isEqualTo(200);
    }

    @Test
    void aKeyIsRevokedByAnEditThatIsRefused() {
        String pool = "pools: {main: {endpoints: ['%s'], models: [m]}}\n"
                .formatted(rig.backend().always(call -> call.complete(1, 1)).url());
        TestGateway gateway = rig.gateway(pool + "tenants: {a: {keys: [sk-a, sk-leaked]}}");

        assertThat(gateway.tryReload(pool + "tenants: {a: {keys: [sk-a]}, b: {keys: ['${UNSET}', sk-b]}}"))
                .hasSize(1);

        assertThat(gateway.send(chat().key("sk-leaked")).status()).isEqualTo(401);
        assertThat(gateway.send(chat().key("sk-b")).status()).isEqualTo(401);
        assertThat(gateway.send(chat().key("sk-a")).status()).isEqualTo(200);
    }

    @Test
    void aRefusedEditThatOnlyMovesKeysRevokesNone(@TempDir Path directory) throws IOException {
        String pool = "pools: {main: {endpoints: ['%s'], models: [m]}}\n"
                .formatted(rig.backend().always(call -> call.complete(1, 1)).url());
        Path keys = Files.writeString(
                directory.resolve("keys.yaml"), "- {id: k, tenant: a, sha256: " + Digests.sha256Hex("sk-a") + "}");
        TestGateway gateway = rig.gateway(pool + "tenants: {a: {keys: [sk-a]}, b: {keys: [sk-b]}}");

        assertThat(gateway.tryReload(pool + "tenants: {a: {}}\nb: {keys: [sk-b]}\nkeys-file: " + keys))
                .isNotEmpty();

        assertThat(Stream.of("sk-a", "sk-b")
                        .map(key -> gateway.send(chat().key(key)).status()))
                .containsExactly(200, 200);
    }
}
