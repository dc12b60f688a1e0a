package io.olc.config.yaml;

import java.util.Collection;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Finds what a mistyped name was meant to be. */
public final class Spelling {
    private static final int MAX_EDITS = 4;

    private Spelling() {}

    public static Optional<String> nearest(String typed, Collection<String> valid) {
        String lower = typed.toLowerCase(Locale.ROOT);
        var distance = new LevenshteinDistance(Math.min(MAX_EDITS, Math.max(2, typed.length() / 3)));
        String best = null;
        int fewest = typed.length();
        for (String candidate : valid) {
            int edits = distance.apply(lower, candidate.toLowerCase(Locale.ROOT));
            if (edits >= 0 && edits < fewest) {
                best = candidate;
                fewest = edits;
            }
        }
        return Optional.ofNullable(best);
    }
}
