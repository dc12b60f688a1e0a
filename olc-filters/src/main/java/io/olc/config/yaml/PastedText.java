package io.olc.config.yaml;

import java.text.Normalizer;
import java.util.regex.Pattern;

/** Web pages, chat tools and editors spell the same text in ways that look alike, and names would then differ unseen. */
public final class PastedText {
    private static final Pattern NO_BREAK_SPACE = Pattern.compile("[\\u00A0\\u2007\\u202F]");
    /** Not the joiners, which some scripts need. A byte order mark gets inside a file when two are joined. */
    private static final Pattern ZERO_WIDTH = Pattern.compile("[\\u200B\\u2060\\uFEFF]");

    private PastedText() {}

    /** For a YAML text before it is parsed, so that escapes and placeholders can still give any character. */
    public static String tidy(String text) {
        String visible =
                ZERO_WIDTH.matcher(NO_BREAK_SPACE.matcher(text).replaceAll(" ")).replaceAll("");
        return Normalizer.normalize(visible, Normalizer.Form.NFC);
    }
}
