package io.olc.config.section;

import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Value;
import io.olc.model.TextMatcher;
import java.util.List;
import java.util.regex.Pattern;

/** Reads {@code cors}. */
public final class CorsReader {
    private static final Pattern ORIGIN = Pattern.compile("\\*|[a-z*][a-z\\d+.*-]*://[\\w.*:\\[\\]-]+");

    private CorsReader() {}

    public static List<TextMatcher> origins(Value value) {
        return value.section("origins")
                .require("origins", origins -> origins.nonEmpty().list(CorsReader::origin))
                .orElse(List.of());
    }

    /** As browsers spell it: in lower case, and without the scheme's usual port. */
    private static TextMatcher origin(Value value) {
        String origin = Scalars.lowerCase(value).replaceFirst("/$", "");
        if (!ORIGIN.matcher(origin).matches()) {
            throw value.isNot("an origin, such as https://app.example or http://localhost:*, with no path");
        }
        return TextMatcher.of(origin.replaceFirst("^(?:(http://.*):80|(https://.*):443)$", "$1$2"));
    }
}
