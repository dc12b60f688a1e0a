package io.olc.config;

import java.util.Map;
import java.util.Optional;

/** Reads a count from outside the file, spelt as in the file. */
public final class Counts {
    private Counts() {}

    /** @throws ConfigException if it is not a whole number from 1 to 10^15 */
    public static long parse(String name, String text) {
        var problems = new Problems(name);
        var placeholders = new Placeholders(Map.of(), new Snapshot(), true);
        Optional<Long> count =
                new Value(YamlTree.parse(name, text), 0, "", false, problems, placeholders).read(Quantities::count);
        problems.throwIfAny();
        return count.orElseThrow();
    }
}
