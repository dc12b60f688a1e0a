package io.olc.config.section;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Skipped;
import io.olc.config.yaml.Value;
import io.olc.llm.Api;
import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads what a tag's value is tested against. */
final class Matchers {
    private static final int MAX_REGEX_CHARS = 1_000;
    private static final int MAX_GROUP_REPEATS = 1_000;
    private static final java.util.regex.Pattern GROUP_REPEAT =
            java.util.regex.Pattern.compile("\\)\\{(?:\\d+,)?(\\d{1,9}),?}");

    private final Declared declared;

    Matchers(Declared declared) {
        this.declared = declared;
    }

    /** A {@code match}: a matcher for each tag. */
    Map<String, TextMatcher> byTag(Value all) {
        Map<String, TextMatcher> match = new LinkedHashMap<>();
        for (Value.Entry entry : all.entries()) {
            String tag = entry.key().read(declared.tags()::resolve).orElse("");
            entry.value().read(value -> read(tag, value)).ifPresent(matcher -> match.put(tag, matcher));
        }
        return Collections.unmodifiableMap(match);
    }

    TextMatcher read(String tag, Value value) {
        if (value.isScalar()) {
            // People put the key itself where its id belongs.
            return text(tag, tag.equals(Tags.KEY) ? value.asSecret() : value);
        }
        if (value.isMapping()) {
            Section section = value.section("regex", "not");
            section.oneOf(List.of("regex", "not"));
            return section.get("regex", Matchers::regex)
                    .or(() -> section.get("not", inner -> new TextMatcher.Not(read(tag, inner))))
                    .orElseThrow(Skipped::new);
        }
        List<TextMatcher> options = value.nonEmpty().list(option -> read(tag, option));
        return options.size() == 1 ? options.get(0) : new TextMatcher.AnyOf(options);
    }

    /** One value of a tag as calls spell it. Fails if no call can have it. */
    String exact(String tag, String text, Value where) {
        declared.valuesOf(tag).ifPresent(names -> names.resolve(text, where));
        if (tag.equals(Tags.MODEL)) {
            declared.models().checkLetterCase(text, where);
        }
        return switch (tag) {
            case Tags.IP -> Addresses.oneAddress(text, where);
            case Tags.PATH -> {
                String path = normalised(tag, text, where).replaceFirst("(?<=.)/$", "");
                if (!Api.pathTag(path).equals(path) && (Api.at(path) != null || Api.endingOf(path) != null)) {
                    throw where.fail(path + " is a synonym, which rules see as " + Api.pathTag(path) + "; write that");
                }
                yield path;
            }
            default -> normalised(tag, text, where);
        };
    }

    private TextMatcher text(String tag, Value value) {
        String text = Scalars.nonEmpty(value);
        if (text.contains("*")) {
            return TextMatcher.of(normalised(tag, text, value));
        }
        if (tag.equals(Tags.IP)) {
            return Addresses.range(value);
        }
        TextMatcher exact = new TextMatcher.Exact(exact(tag, text, value));
        return Tags.BUILT_IN.contains(tag) || !text.contains("/")
                ? exact
                : Addresses.asRange(text).map(TextMatcher.class::cast).orElse(exact);
    }

    private static String normalised(String tag, String text, Value where) {
        if (tag.equals(Tags.PATH) && !text.startsWith("/") && !text.startsWith("*")) {
            throw where.isNot("a path, which starts with /");
        }
        return switch (tag) {
            case Tags.METHOD -> text.toUpperCase(Locale.ROOT);
            case Tags.STREAM -> String.valueOf(Scalars.bool(text, where));
            default -> text;
        };
    }

    private static TextMatcher regex(Value value) {
        String text = Scalars.nonEmpty(value);
        // RE2/J writes counted repeats out, so nested ones multiply until memory runs out.
        double repeats = GROUP_REPEAT
                .matcher(text)
                .results()
                .mapToDouble(repeat -> Math.max(1, Integer.parseInt(repeat.group(1))))
                .reduce(1, (a, b) -> a * b);
        if (text.length() > MAX_REGEX_CHARS || repeats > MAX_GROUP_REPEATS) {
            throw value.fail("may have at most %s characters, and its (...){n} counts may multiply to at most %s"
                    .formatted(MAX_REGEX_CHARS, MAX_GROUP_REPEATS));
        }
        try {
            return new TextMatcher.Regex(Pattern.compile(text));
        } catch (PatternSyntaxException e) {
            throw value.isNot("an RE2 regular expression: " + e.getDescription());
        }
    }
}
