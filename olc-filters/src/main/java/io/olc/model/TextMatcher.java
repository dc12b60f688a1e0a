package io.olc.model;

import com.google.re2j.Pattern;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A test of one tag's value, in time linear in its length. Only {@link Not} matches a missing value. */
public sealed interface TextMatcher
        permits Cidr, TextMatcher.Exact, TextMatcher.Glob, TextMatcher.Regex, TextMatcher.Not, TextMatcher.AnyOf {

    boolean matches(@Nullable String value);

    /** For something that has two names: one of them is enough to match, and {@link Not} holds if neither does. */
    default boolean matchesEither(@Nullable String one, String other) {
        if (this instanceof Not not) {
            return !not.inner().matchesEither(one, other);
        }
        return this instanceof AnyOf any
                ? any.options().stream().anyMatch(option -> option.matchesEither(one, other))
                : matches(one) || matches(other);
    }

    /** Whether it says which values it refuses, and so matches any other spelling of them. */
    default boolean excludes() {
        return this instanceof Not
                || (this instanceof AnyOf any && any.options().stream().anyMatch(TextMatcher::excludes));
    }

    /** A glob if the text has a star, else the text itself. */
    static TextMatcher of(String text) {
        return text.contains("*") ? new Glob(List.of(text.split("\\*", -1))) : new Exact(text);
    }

    record Exact(String text) implements TextMatcher {
        @Override
        public boolean matches(@Nullable String value) {
            return text.equals(value);
        }
    }

    /** The literal parts around the stars, of which there is at least one. A star matches any text, slashes too. */
    record Glob(List<String> parts) implements TextMatcher {
        public static final Comparator<String> MOST_SPELT_OUT_FIRST =
                Comparator.comparingInt(text -> -text.replace("*", "").length());

        @Override
        public boolean matches(@Nullable String value) {
            if (value == null || !value.startsWith(parts.get(0))) {
                return false;
            }
            int at = parts.get(0).length();
            int last = parts.size() - 1;
            for (int i = 1; i < last; i++) {
                at = value.indexOf(parts.get(i), at);
                if (at < 0) {
                    return false;
                }
                at += parts.get(i).length();
            }
            return value.length() - at >= parts.get(last).length() && value.endsWith(parts.get(last));
        }
    }

    /** Must match the whole value. */
    record Regex(Pattern pattern) implements TextMatcher {
        @Override
        public boolean matches(@Nullable String value) {
            return value != null && pattern.matches(value);
        }
    }

    record Not(TextMatcher inner) implements TextMatcher {
        @Override
        public boolean matches(@Nullable String value) {
            return !inner.matches(value);
        }
    }

    record AnyOf(List<TextMatcher> options) implements TextMatcher {
        @Override
        public boolean matches(@Nullable String value) {
            for (TextMatcher option : options) {
                if (option.matches(value)) {
                    return true;
                }
            }
            return false;
        }
    }
}
