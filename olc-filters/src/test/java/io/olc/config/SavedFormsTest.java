package io.olc.config;

import static io.olc.config.TextSource.parse;
import static io.olc.config.TextSource.problems;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.olc.config.source.KeysFile;
import io.olc.model.Digests;
import io.olc.model.TextMatcher;
import io.olc.model.settings.GatewayConfig;
import io.olc.tenant.ListedKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The files mean the same however they are saved, and what could never match is not passed over in silence. */
class SavedFormsTest {
    private static final String POOL = "pools: {p: {endpoints: http://vllm, models: org/Llama}}\n";

    private static String rule(String settings) {
        return POOL + "rules:\n- {name: r, " + settings + "}\n";
    }

    private static String entry(String id, String tenant) {
        return "- id: %s\n  tenant: %s\n  sha256: %s\n".formatted(id, tenant, Digests.sha256Hex(id));
    }

    private static List<String> forms(String text) {
        return List.of(
                Normalizer.normalize(text, Normalizer.Form.NFD),
                text.replace(' ', '\u00A0'),
                text.replace("\n", "\u00A0\n"),
                text.replace("\n", "\u200B\r\n"),
                text.replaceAll("(?m)^", "\uFEFF"));
    }

    @Test
    void theFileMeansTheSame() {
        String text = POOL + """
                tenants:
                  équipe:
                    keys: k
                rules:
                - name: règle
                  match:
                    model: modèle
                  admission: deny
                """;
        GatewayConfig plain = parse(text);

        assertThat(forms(text)).map(TextSource::parse).allSatisfy(config -> {
            assertThat(config.tenants()).isEqualTo(plain.tenants());
            assertThat(config.rules()).isEqualTo(plain.rules());
        });
    }

    @Test
    void soDoesTheKeysFile(@TempDir Path directory) throws IOException {
        GatewayConfig config = parse(POOL + "keys-file: unread\ntenants: {équipe: {}}");
        for (String text : forms(entry("zoë", "équipe") + entry("bo", "équipe"))) {
            var file = new KeysFile(Files.writeString(directory.resolve("keys.yaml"), text), config);
            file.follow(config);
            assertThat(file.keys().values())
                    .containsExactlyInAnyOrder(
                            new ListedKey("zoë", "équipe", null), new ListedKey("bo", "équipe", null));
        }
    }

    @Test
    void aCodeFenceIsNamed() {
        assertThat(problems("```yaml\n" + POOL + "```\n"))
                .singleElement()
                .asString()
                .contains("code fence");
    }

    @Test
    void anEscapeGivesAnyCharacter() {
        assertThat(parse(rule("admission: deny, match: {model: \"e\\u0301\\u00A0x\"}"))
                        .rules()
                        .get(0)
                        .match())
                .containsEntry("model", new TextMatcher.Exact("e\u0301\u00A0x"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ip               | 2001:DB8:0:0:0:0:0:01         | 2001:db8::1
            ip               | ::ffff:192.0.2.1              | 192.0.2.1
            model, ip        | org/Llama/2001:DB8::0:1       | org/Llama/2001:db8::1
            tenant, model    | anonymous / org/Llama         | anonymous/org/Llama
            ip, path, method | 192.0.2.1//v1/models//get     | 192.0.2.1//v1/models/GET
            model, path, ip  | a/b//c/::0:1                  | a/b//c/::1
            """)
    void anOverrideIsSpeltAsCallsAre(String per, String typed, String meant) {
        String text = rule("per: [%s], limits: {concurrency: 1, overrides: {\"%s\": 2}}".formatted(per, typed));

        assertThat(parse(text).rules().get(0).limits().get(0).overrides()).containsOnlyKeys(meant);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            per: ip, limits: {concurrency: 1, overrides: {office: 2}}              | is not an IP address
            per: ip, limits: {concurrency: 1, overrides: {"::1": 2, "0::1": 3}}    | is listed twice
            per: model, limits: {concurrency: 1, overrides: {org/llama: 2}}        | differs only in letter case
            admission: deny, match: {model: org/llama}                             | differs only in letter case
            admission: deny, match: {model: “org/*”}                               | curly quotes
            """)
    void whatCouldNeverMatchIsAnError(String settings, String error) {
        assertThat(problems(rule(settings))).singleElement().asString().contains(error);
    }

    @Test
    void aNameThatNeitherFileHasFailsACheckButNotAGateway(@TempDir Path directory) throws IOException {
        Path keys = Files.writeString(directory.resolve("keys.yaml"), entry("laptop", "search"));
        String text = rule("admission: deny, match: {key: laptop, tenant: search}") + "keys-file: " + keys;
        KeysFile.check(parse(text), false);

        GatewayConfig misspelt = parse(text.replace("laptop", "laptpo").replace("search", "serach"));
        assertThatThrownBy(() -> KeysFile.check(misspelt, false))
                .hasMessageContainingAll("olc.yaml:3: the key id", "did you mean \"laptop\"", "the tenant \"serach\"")
                .hasMessageNotContaining("laptpo");
        var file = new KeysFile(keys, misspelt);
        file.follow(misspelt);
        assertThat(file.keys()).hasSize(1);
        assertThat(file.problems()).isEmpty();
    }
}
