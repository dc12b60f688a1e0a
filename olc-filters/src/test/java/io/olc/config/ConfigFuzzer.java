package io.olc.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.olc.config.yaml.PastedText;
import io.olc.config.yaml.YamlTree;
import io.olc.model.settings.GatewayConfig;
import java.text.Normalizer;
import java.util.List;
import java.util.function.UnaryOperator;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;

/** A file gives a configuration or errors that keep its secrets, and gives the same however it is saved. */
public final class ConfigFuzzer {
    private ConfigFuzzer() {}

    public static void fuzzerTestOneInput(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        if (!opensFiles(text)) {
            sameHoweverSaved(text, ConfigFuzzer::outcome);
        }
    }

    public static void sameHoweverSaved(String text, UnaryOperator<String> outcome) {
        String unix = text.replace("\r", "");
        String windows =
                "\uFEFF" + Normalizer.normalize(unix, Normalizer.Form.NFD).replace("\n", "\r\n");
        assertEquals(outcome.apply(unix), outcome.apply(windows));
    }

    private static String outcome(String text) {
        try {
            GatewayConfig config = TextSource.parse(text);
            return config.toString().replace(config.hash(), "");
        } catch (ConfigException e) {
            assertFalse(e.problems().isEmpty());
            assertTrue(text.contains(TextSource.SECRET) || !e.getMessage().contains(TextSource.SECRET), e::getMessage);
            assertEquals(e.problems().size(), e.getMessage().lines().count());
            return lines(e.problems());
        }
    }

    /** A syntax error may quote a line's ending, so only the places are compared. */
    public static String lines(List<Problem> problems) {
        return problems.stream().map(Problem::line).distinct().toList().toString();
    }

    /** Made-up paths must not be opened. Escapes can spell one, so this looks at the parsed text. */
    private static boolean opensFiles(String text) {
        try {
            return opensFiles(YamlTree.parse("", PastedText.tidy(text.replace("\r", ""))));
        } catch (ConfigException e) {
            return false;
        }
    }

    private static boolean opensFiles(Node node) {
        if (node instanceof MappingNode mapping) {
            return mapping.getValue().stream()
                    .anyMatch(entry -> opensFiles(entry.getKeyNode()) || opensFiles(entry.getValueNode()));
        }
        return node instanceof SequenceNode list
                ? list.getValue().stream().anyMatch(ConfigFuzzer::opensFiles)
                : ((ScalarNode) node).getValue().matches("(?s)tls|.*file:.*");
    }
}
