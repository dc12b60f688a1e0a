package io.olc.rule;

import io.olc.model.Cidr;
import io.olc.model.TextMatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Something that a value can be looked up by. A matcher accepts no value that lacks all of its index keys. */
record IndexKey(Kind kind, String text) {
    enum Kind {
        WHOLE,
        START,
        END,
        /** The start of an IP address in hex. */
        NETWORK,
        /** Any value may match, or a missing one. */
        NONE
    }

    private static final IndexKey NONE = new IndexKey(Kind.NONE, "");
    private static final int MAX_AFFIX_CHARS = 64;

    /** Stops one short of the literal text, whose last character may be optional. */
    private static final Pattern LITERAL_START = Pattern.compile("\\^?([\\w/@:-]+)[\\w/@:-]");

    private static final Pattern GROUP_OF_WORDS = Pattern.compile("\\([\\w|-]+\\)");

    static List<IndexKey> of(TextMatcher matcher) {
        if (matcher instanceof TextMatcher.AnyOf any) {
            List<IndexKey> indexKeys = new ArrayList<>();
            any.options().forEach(option -> indexKeys.addAll(of(option)));
            return indexKeys.contains(NONE) ? List.of(NONE) : indexKeys;
        }
        if (matcher instanceof TextMatcher.Exact exact) {
            return List.of(new IndexKey(Kind.WHOLE, exact.text()));
        }
        if (matcher instanceof TextMatcher.Glob glob) {
            String start = glob.parts().get(0);
            String end = glob.parts().get(glob.parts().size() - 1);
            return List.of(start.length() >= end.length() ? affix(Kind.START, start) : affix(Kind.END, reversed(end)));
        }
        if (matcher instanceof TextMatcher.Regex regex) {
            return List.of(affix(Kind.START, literalStart(regex.pattern().pattern())));
        }
        return List.of(matcher instanceof Cidr range ? affix(Kind.NETWORK, range.commonHex()) : NONE);
    }

    private static IndexKey affix(Kind kind, String text) {
        return text.isEmpty() ? NONE : new IndexKey(kind, text.substring(0, Math.min(text.length(), MAX_AFFIX_CHARS)));
    }

    /** Char by char, as a value is walked; {@link StringBuilder#reverse} would keep surrogate pairs in order. */
    private static String reversed(String text) {
        StringBuilder reversed = new StringBuilder();
        for (int i = text.length() - 1; i >= 0; i--) {
            reversed.append(text.charAt(i));
        }
        return reversed.toString();
    }

    /** Empty unless every match plainly starts with the same text. */
    private static String literalStart(String regex) {
        Matcher start = LITERAL_START.matcher(regex);
        boolean alternatives = GROUP_OF_WORDS.matcher(regex).replaceAll("").contains("|");
        return !alternatives && start.lookingAt() ? start.group(1) : "";
    }
}
