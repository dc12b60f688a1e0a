package io.olc.config.yaml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.olc.config.ConfigException;
import io.olc.config.ConfigReader;
import io.olc.config.TextSource;
import io.olc.model.settings.Secret;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CipherTest {
    private final Map<String, String> environment = Map.of(Cipher.KEY_VARIABLE, Cipher.newKey());
    private final String value = new Cipher(environment).encrypt("sk-${X}");

    private static TextSource file(String apiKey) {
        return new TextSource("pools:\n  p:\n    endpoints: http://vllm:8000\n    api-key: " + apiKey);
    }

    private static void assertRefused(Map<String, String> variables, String apiKey, String reason) {
        assertThatThrownBy(() -> new ConfigReader(variables).read(file(apiKey)))
                .isInstanceOf(ConfigException.class)
                .hasMessageContainingAll("olc.yaml:4:", reason);
    }

    @Test
    void aValueComesBackAsTextAndNeverLooksTheSameTwice() {
        assertThat(new ConfigReader(environment)
                        .read(file("'a:" + value + "'"))
                        .pools()
                        .get(0)
                        .apiKey())
                .isEqualTo(new Secret("a:sk-${X}"));
        assertThat(new Cipher(environment).encrypt("sk-${X}")).isNotEqualTo(value);
    }

    @Test
    void everyAlteredDigitIsNoticed() {
        for (int i = Cipher.PREFIX.length(); i < value.length(); i++) {
            var altered = new StringBuilder(value).replace(i, i + 1, value.charAt(i) == '0' ? "1" : "0");
            assertRefused(environment, "'" + altered + "'", "has been altered");
        }
    }

    @Test
    void eachMistakeIsNamed() {
        String quoted = "'" + value + "'";
        assertRefused(Map.of(), quoted, "OLC_SECRET_KEY is not set");
        assertRefused(Map.of(Cipher.KEY_VARIABLE, "hunter2"), quoted, "not 64 hex digits");
        assertRefused(Map.of(Cipher.KEY_VARIABLE, Cipher.newKey()), quoted, "another OLC_SECRET_KEY");
        assertRefused(environment, "'{cipher}ab'", "not as \"olc encrypt\" prints it");
        assertRefused(environment, value, "in quotes");
    }

    @Test
    void aCheckWithoutSecretsNeedsNoKey() {
        assertThat(ConfigReader.withoutSecrets(Map.of())
                        .read(file("'" + value + "'"))
                        .pools())
                .hasSize(1);
    }
}
