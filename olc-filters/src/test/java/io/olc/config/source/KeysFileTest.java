package io.olc.config.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.olc.config.TextSource;
import io.olc.model.Digests;
import io.olc.model.settings.GatewayConfig;
import io.olc.tenant.ListedKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeysFileTest {
    private Path path;
    private KeysFile file;

    private static String entry(String id) {
        return "- {id: %s, tenant: t, sha256: %s}\n".formatted(id, Digests.sha256Hex(id));
    }

    private GatewayConfig config(String tenants) {
        return TextSource.parse(TextSource.POOL + "keys-file: " + path + "\ntenants: " + tenants);
    }

    @BeforeEach
    void open(@TempDir Path directory) throws IOException {
        path = Files.writeString(directory.resolve("keys.yaml"), entry("a") + entry("b") + entry("c"));
        GatewayConfig config = config("{t: {keys: [{id: main, key: main}]}}");
        file = new KeysFile(path, config);
        file.follow(config);
    }

    private List<String> idsAfterTwoPolls() {
        file.poll();
        file.poll();
        return file.keys().values().stream().map(ListedKey::id).sorted().toList();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "{id: b, tenant: t, sha256: HASH, revoked: true} | b | unknown key",
                "{id: b, tenant: t, sha256: HASH, expires: soon} | b | is not a date",
                "{id: b, tenant: nobody, sha256: HASH} | b | not a tenant",
                "{id: b, sha256: HASH} | b | needs \"tenant\"",
                "{id: b, tenant: t, sha256: sk-pasted} | b | 64 hex digits",
                "sk-pasted | b | expected",
                "{id: a, tenant: t, sha256: HASH} | b | already a key's id",
                "{id: main, tenant: t, sha256: HASH} | b | the same id",
                "{id: b, tenant: t, sha256: HASH} | main | the same key"
            })
    void aBadEntryIsRefusedAndHoldsUpNoOtherChange(String bad, String key, String error) throws IOException {
        Files.writeString(path, entry("a") + "- " + bad.replace("HASH", Digests.sha256Hex(key)) + "\n" + entry("d"));

        assertThat(idsAfterTwoPolls()).containsExactly("a", "d");
        assertThat(file.problems())
                .singleElement()
                .asString()
                .contains("keys.yaml:2:", error)
                .doesNotContain("sk-pasted");
    }

    @Test
    void aKeyListedTwiceBelongsToNobody() throws IOException {
        Files.writeString(path, entry("a") + entry("b") + entry("b").replace("id: b", "id: other"));
        assertThat(idsAfterTwoPolls()).containsExactly("a");
    }

    @Test
    void brokenYamlStillRevokesButAddsNothing() throws IOException {
        Files.writeString(path, entry("a") + "- {oops\n# " + entry("b") + entry("d"));
        assertThat(idsAfterTwoPolls()).containsExactly("a");
        assertThat(file.problems()).singleElement().asString().contains("not valid YAML");
    }

    @Test
    void aMissingFileKeepsItsKeysAndAnEmptyOneHasNone() throws IOException {
        Files.delete(path);
        assertThat(idsAfterTwoPolls()).containsExactly("a", "b", "c");
        assertThat(file.problems()).singleElement().asString().contains("no such file");
        assertThatThrownBy(() -> new KeysFile(path, config("{t: {}}"))).hasMessageContaining("no such file");

        Files.writeString(path, "# " + entry("a"));
        assertThat(idsAfterTwoPolls()).isEmpty();
        assertThat(file.problems()).isEmpty();
    }

    @Test
    void aFileCaughtInTheMiddleOfAWriteIsNotApplied() throws IOException {
        Files.writeString(path, entry("a"));
        file.poll();
        Files.writeString(path, entry("a") + entry("b"));
        file.poll();
        assertThat(file.keys()).hasSize(3);
        assertThat(idsAfterTwoPolls()).containsExactly("a", "b");
    }

    @Test
    void keysComeAndGoWithTheirTenant() {
        file.follow(config("{other: {}}"));
        assertThat(file.keys()).isEmpty();
        file.follow(config("{t: {}}"));
        assertThat(file.keys()).hasSize(3);
    }
}
