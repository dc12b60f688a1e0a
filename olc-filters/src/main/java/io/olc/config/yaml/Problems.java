package io.olc.config.yaml;

import io.olc.config.ConfigException;
import io.olc.config.Problem;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Collects what is wrong with one file. */
public final class Problems {
    // A search for a spelling visits every name, so a file of nothing but mistakes would take quadratic time.
    private static final int MAX_WITH_SUGGESTIONS = 100;

    private static final int MAX_KEPT = 1000;

    private final String source;
    private final Set<Problem> found = new LinkedHashSet<>();

    private int reported;

    public Problems(String source) {
        this.source = source;
    }

    public void add(int line, String message) {
        reported++;
        found.add(
                found.size() < MAX_KEPT
                        ? new Problem(source, line, message.replaceAll("\\p{Cc}", "?"))
                        : new Problem(source, 0, "only the first " + MAX_KEPT + " errors are shown"));
    }

    Optional<String> nearest(String typed, Collection<String> valid) {
        if (found.size() >= MAX_WITH_SUGGESTIONS) {
            return Optional.empty();
        }
        return Spelling.nearest(typed, valid);
    }

    public String suggestion(String typed, Collection<String> valid) {
        return nearest(typed, valid)
                .map(near -> "; did you mean \"" + near + "\"?")
                .orElse("");
    }

    /** Counts repeats too. */
    public int reported() {
        return reported;
    }

    public List<Problem> all() {
        return inLineOrder(found);
    }

    public static List<Problem> inLineOrder(Collection<Problem> problems) {
        return problems.stream().sorted(Comparator.comparingInt(Problem::line)).toList();
    }

    public void throwIfAny() {
        if (!found.isEmpty()) {
            throw new ConfigException(all());
        }
    }
}
