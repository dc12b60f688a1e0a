package io.olc.config.yaml;

import io.olc.config.ConfigException;
import java.util.Optional;

/** Reads a count from outside the file, spelt as in the file. */
public final class CountText {
    private CountText() {}

    /** @throws ConfigException if it is not a whole number from 1 to 10^15 */
    public static long parse(String name, String text) {
        var problems = new Problems(name);

        Optional<Long> count = new Value(YamlTree.parse(name, text), 0, "", false, problems, Placeholders.NONE)
                .read(Quantities::count);
        problems.throwIfAny();
        return count.orElseThrow();
    }
}
