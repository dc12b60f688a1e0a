package io.olc.config.yaml;

import io.olc.model.settings.Secret;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Words, switches and other single values. */
public final class Scalars {
    private static final Pattern HTTP_TOKEN = Pattern.compile("[\\w!#$%&'*+.^`|~-]+");

    private Scalars() {}

    public static String lowerCase(Value value) {
        return value.text().toLowerCase(Locale.ROOT);
    }

    public static String nonEmpty(Value value) {
        String text = value.text();
        if (text.isEmpty()) {
            throw value.fail("must not be empty");
        }
        return text;
    }

    /** One of the words, in any letter case. */
    public static String word(Value value, List<String> words) {
        String word = lowerCase(value);
        if (!words.contains(word)) {
            throw value.isNot("one of " + String.join(", ", words) + value.suggestion(word, words));
        }
        return word;
    }

    public static <E extends Enum<E>> E word(Value value, Class<E> type) {
        List<String> words = Arrays.stream(type.getEnumConstants())
                .map(constant -> constant.name().toLowerCase(Locale.ROOT))
                .toList();
        return type.getEnumConstants()[words.indexOf(word(value, words))];
    }

    public static boolean bool(Value value) {
        return bool(value.text(), value);
    }

    public static boolean bool(String text, Value where) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> throw where.isNot("true or false");
        };
    }

    public static int integer(Value value) {
        try {
            return Integer.parseInt(value.text());
        } catch (NumberFormatException e) {
            throw value.isNot("a whole number");
        }
    }

    public static String headerName(Value value) {
        String name = value.text();
        if (!HTTP_TOKEN.matcher(name).matches()) {
            throw value.isNot("a header's name");
        }
        return name;
    }

    /** A credential that a header can carry. */
    public static Secret credential(Value value) {
        String text = value.text();
        if (!text.chars().allMatch(c -> c > ' ' && c <= '~')) {
            throw value.fail("a key must be printable ASCII, without spaces or line breaks");
        }
        return new Secret(text);
    }

    public static Path path(Value value) {
        try {
            return Path.of(nonEmpty(value));
        } catch (InvalidPathException e) {
            throw value.isNot("a path: " + e.getReason());
        }
    }

    public static ZoneId timeZone(Value value) {
        String text = value.text();
        Set<String> zones = new TreeSet<>(ZoneId.getAvailableZoneIds());
        try {
            return ZoneId.of(
                    zones.stream().filter(text::equalsIgnoreCase).findAny().orElse(text));
        } catch (DateTimeException e) {
            throw value.isNot("a time zone, such as UTC or Europe/Berlin" + value.suggestion(text, zones));
        }
    }
}
