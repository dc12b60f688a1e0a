package io.olc.config.yaml;

import io.olc.config.ConfigException;
import java.math.BigDecimal;
import java.util.Optional;
import java.util.function.Function;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Reads a count from outside the file, spelt as in the file. */
public final class CountText {
    private CountText() {}

    /** @throws ConfigException if it is not a whole number from 1 to 10^15 */
    public static long parse(String name, String text) {
        return read(name, text, Quantities::count);
    }

    /** @throws ConfigException if it is neither a count nor an amount of money */
    public static BigDecimal number(String name, String text) {
        return read(name, text, value -> Quantities.number(value, "an amount, such as 500k or 12.50"));
    }

    static <T> T read(String name, String text, Function<Value, T> reader) {
        var problems = new Problems(name);
        var node = new ScalarNode(Tag.STR, text, null, null, ScalarStyle.PLAIN);
        Optional<T> read = new Value(node, 0, "", false, problems, Placeholders.NONE).read(reader);
        problems.throwIfAny();
        return read.orElseThrow();
    }
}
