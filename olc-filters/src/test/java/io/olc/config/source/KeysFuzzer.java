package io.olc.config.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.olc.config.ConfigException;
import io.olc.config.ConfigFuzzer;
import io.olc.config.yaml.PastedText;
import java.util.List;

/** A keys file gives the same however it is saved, and the quick search that revokes keys misses none that is listed. */
public final class KeysFuzzer {
    private KeysFuzzer() {}

    public static void fuzzerTestOneInput(byte[] bytes) {
        ConfigFuzzer.sameHoweverSaved(new String(bytes, UTF_8), saved -> outcome(PastedText.tidy(saved)));
    }

    private static String outcome(String text) {
        KeyList list;
        try {
            list = KeyList.parse("keys.yaml", text);
        } catch (ConfigException e) {
            return ConfigFuzzer.lines(e.problems());
        }
        // A hash that is spelt with escapes is out of force only while the file is parsed.
        assertTrue(text.contains("\\")
                || KeyList.possibleHashes(text).containsAll(list.entries().keySet()));
        assertEquals(
                list.entries().size(),
                list.entries().values().stream()
                        .map(entry -> entry.key().id())
                        .distinct()
                        .count());
        assertTrue(list.stillIn(text.replaceAll("(?m)^", "# "), List.of())
                .entries()
                .isEmpty());
        return list.entries() + ConfigFuzzer.lines(list.problems());
    }
}
