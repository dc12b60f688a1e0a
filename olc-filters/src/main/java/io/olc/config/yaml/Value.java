package io.olc.config.yaml;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.nodes.CollectionNode;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * One place in the file. A reader that cannot use it throws {@link #fail}; the nearest {@link #read} catches that and
 * goes on, so one pass finds every problem.
 *
 * @param path the keys that lead here, for messages
 * @param secret whether messages must not quote the text here or below
 */
public record Value(Node node, int line, String path, boolean secret, Problems problems, Placeholders placeholders) {
    private static final int MAX_SHOWN_CHARS = 80;
    private static final Pattern CURLY_QUOTED = Pattern.compile("[“”„‘’‚][^“”‘’]*[“”‘’]");

    public record Entry(Value key, Value value) {}

    public Value asSecret() {
        return new Value(node, line, path, true, problems, placeholders);
    }

    public boolean isScalar() {
        return node instanceof ScalarNode;
    }

    public boolean isMapping() {
        return node instanceof MappingNode;
    }

    public boolean isBlank() {
        return node.getTag().equals(Tag.NULL);
    }

    public boolean isEmptyCollection() {
        return node instanceof CollectionNode<?> collection
                && collection.getValue().isEmpty();
    }

    /** Whether this is written in brackets or braces, where a comma ends a value. */
    public boolean isFlow() {
        return node instanceof CollectionNode<?> collection && collection.getFlowStyle() == FlowStyle.FLOW;
    }

    /** The text with its placeholders still in it. */
    public String written() {
        if (node instanceof ScalarNode scalar && !isBlank()) {
            return scalar.getValue();
        }
        throw mismatch("one value");
    }

    public String text() {
        if (node instanceof ScalarNode scalar
                && scalar.isPlain()
                && CURLY_QUOTED.matcher(scalar.getValue()).matches()) {
            throw fail(shown() + " is in curly quotes, which YAML takes as text; use straight ones");
        }
        return placeholders.fill(this, Set.of()).strip();
    }

    /** Quotes the text as written, since what a placeholder stands for may be a secret. */
    public String shown() {
        return secret ? "the text here" : '"' + StringUtils.abbreviate(written(), MAX_SHOWN_CHARS) + '"';
    }

    public <T> Optional<T> read(Function<Value, T> reader) {
        try {
            return Optional.of(reader.apply(this));
        } catch (Skipped e) {
            return Optional.empty();
        }
    }

    /** A list's items; anything else is a list of one. */
    public List<Value> items() {
        if (isBlank()) {
            throw mismatch("a list");
        }
        return node instanceof SequenceNode sequence
                ? sequence.getValue().stream().map(this::at).toList()
                : List.of(this);
    }

    /** The items that could be read. */
    public <T> List<T> list(Function<Value, T> reader) {
        List<T> list = new ArrayList<>();
        items().forEach(item -> item.read(reader).ifPresent(list::add));
        return List.copyOf(list);
    }

    public Value nonEmpty() {
        if (isEmptyCollection()) {
            throw fail("must not be empty");
        }
        return this;
    }

    /** A mapping whose keys are fixed; any other key is reported. */
    public Section section(String... keys) {
        return new Section(this, List.of(keys));
    }

    /** A mapping's entries in order, then those that its merge keys add. */
    public Collection<Entry> entries() {
        if (!(node instanceof MappingNode mapping)) {
            throw mismatch("\"key: value\" entries");
        }
        Map<String, Entry> entries = new LinkedHashMap<>();
        Map<String, Entry> merged = new HashMap<>();
        List<Entry> inherited = new ArrayList<>();
        for (NodeTuple tuple : mapping.getValue()) {
            Value key = at(tuple.getKeyNode());
            key.read(Value::written).ifPresent(name -> {
                boolean merge = key.node.getTag().equals(Tag.MERGE);
                Value value = merge ? at(tuple.getValueNode()) : under(key, tuple.getValueNode());
                Entry first = (merge ? merged : entries).putIfAbsent(name, new Entry(key, value));
                if (first != null) {
                    key.reportRepeatOf(first.key());
                } else if (merge) {
                    value.read(bases -> bases.list(Value::entries))
                            .orElse(List.of())
                            .forEach(inherited::addAll);
                }
            });
        }
        inherited.forEach(entry -> entries.putIfAbsent(entry.key().written(), entry));
        return entries.values();
    }

    /** Another node under the same path. */
    public Value at(Node other) {
        return new Value(other, YamlTree.line(other), path, secret, problems, placeholders);
    }

    private Value under(Value key, Node child) {
        String name = StringUtils.abbreviate(key.written(), MAX_SHOWN_CHARS);
        String childPath = secret ? path : path.isEmpty() ? name : path + "." + name;
        return new Value(child, key.line, childPath, secret, problems, placeholders);
    }

    public void report(String message) {
        problems.add(line, path.isEmpty() ? message : path + ": " + message);
    }

    void reportRepeatOf(Value first) {
        report(shown() + " is repeated; it is first on line " + first.line);
    }

    public Skipped fail(String message) {
        report(message);
        return new Skipped();
    }

    /** Fails because the text is not {@code expected}, as in "a duration". */
    public Skipped isNot(String expected) {
        return fail(shown() + " is not " + expected);
    }

    /** The end of a message: the valid spelling nearest to what was typed, if one is near. */
    public String suggestion(String typed, Collection<String> valid) {
        return problems.suggestion(typed, valid);
    }

    private Skipped mismatch(String expected) {
        if (isBlank()) {
            return fail("has no value");
        }
        String found = isScalar() ? "one value" : isMapping() ? "\"key: value\" entries" : "a list";
        return fail("expected " + expected + ", found " + found);
    }
}
