package io.olc.config;

import java.io.StringReader;
import java.util.List;
import java.util.Optional;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.ReaderException;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.resolver.Resolver;

/** Parses YAML into nodes that know their lines, and that are safe to walk with every alias followed. */
final class YamlTree {
    // SnakeYAML's time is quadratic in the length of a token.
    private static final int MAX_LINE_CHARS = 250_000;
    private static final int MAX_DEPTH = 32;
    private static final int MAX_EXPANDED_NODES = 1_000_000;
    private static final int MAX_EXPANDED_CHARS = 32_000_000;

    private final String source;
    private int nodes;
    private int chars;

    private YamlTree(String source) {
        this.source = source;
    }

    static Node parse(String source, String text) {
        return parseIfAny(source, text)
                .orElseThrow(() -> new ConfigException(source, 0, "the file is empty; it needs pools or routes"));
    }

    /** Empty if the text has only comments. */
    static Optional<Node> parseIfAny(String source, String text) {
        var tree = new YamlTree(source);
        Optional<Node> root = tree.compose(text);
        root.ifPresent(node -> tree.checkExpansion(node, 0));
        return root;
    }

    static int line(Node node) {
        return node.getStartMark().getLine() + 1;
    }

    private Optional<Node> compose(String text) {
        List<String> lines = text.lines().toList();
        for (int i = 0; i < lines.size(); i++) {
            if (lines.get(i).length() > MAX_LINE_CHARS) {
                throw new ConfigException(source, i + 1, "the line is longer than " + MAX_LINE_CHARS + " characters");
            }
        }
        var options = new LoaderOptions();
        options.setCodePointLimit(FileSource.MAX_BYTES);
        options.setNestingDepthLimit(MAX_DEPTH);
        options.setMaxAliasesForCollections(MAX_EXPANDED_NODES);
        var parser = new ParserImpl(new StreamReader(new StringReader(text)), options);
        Node root;
        try {
            root = new Composer(parser, new TextResolver(), options).getSingleNode();
        } catch (MarkedYAMLException e) {
            throw syntaxError(e, lines);
        } catch (ReaderException e) {
            int line = (int) text.substring(0, text.indexOf(e.getCodePoint()) + 1)
                    .lines()
                    .count();
            throw new ConfigException(source, line, "YAML forbids the character U+%04X".formatted(e.getCodePoint()));
        } catch (YAMLException e) {
            throw new ConfigException(source, 0, "not valid YAML: " + e.getMessage());
        }
        return Optional.ofNullable(root);
    }

    /** Leaves out what SnakeYAML quotes from the file, which may be a secret. */
    private ConfigException syntaxError(MarkedYAMLException e, List<String> lines) {
        int index = Math.min(e.getProblemMark().getLine(), lines.size() - 1);
        String context = e.getContext() == null || e.getContextMark() == null
                ? ""
                : e.getContext() + " from line " + (e.getContextMark().getLine() + 1) + ", ";
        String problem = e.getProblem().replaceFirst("(?s)(undefined alias|undefined tag handle|not allowed).*", "$1");
        String hint = "";
        if (lines.get(index).contains(Cipher.PREFIX)) {
            hint = "; put \"{cipher}...\" in quotes";
        } else if (lines.get(index).contains("${")) {
            hint = "; inside [ ] or { }, put \"${...}\" in quotes";
        } else if (problem.contains("alias") || context.contains("alias")) {
            hint = "; put a value that starts with * in quotes";
        }
        return new ConfigException(
                source, index + 1, "not valid YAML: " + (context + problem).replaceAll("\\s+", " ") + hint);
    }

    private void checkExpansion(Node node, int depth) {
        if (depth > MAX_DEPTH) {
            throw new ConfigException(source, line(node), "aliases nest more than " + MAX_DEPTH + " levels deep");
        }
        if (++nodes > MAX_EXPANDED_NODES || chars > MAX_EXPANDED_CHARS) {
            throw new ConfigException(
                    source,
                    0,
                    "with its aliases written out, the file has more than %s values or %s characters"
                            .formatted(MAX_EXPANDED_NODES, MAX_EXPANDED_CHARS));
        }
        if (!node.getTag().startsWith(Tag.PREFIX)) {
            throw new ConfigException(
                    source, line(node), "YAML tags are not supported; put a value that starts with ! in quotes");
        }
        if (node instanceof ScalarNode scalar) {
            chars += scalar.getValue().length();
        } else if (node instanceof SequenceNode sequence) {
            sequence.getValue().forEach(item -> checkExpansion(item, depth + 1));
        } else if (node instanceof MappingNode mapping) {
            for (NodeTuple entry : mapping.getValue()) {
                checkExpansion(entry.getKeyNode(), depth + 1);
                checkExpansion(entry.getValueNode(), depth + 1);
            }
        }
    }

    /** Each setting reads its own text, so {@code off} and {@code 010} stay as typed. */
    private static final class TextResolver extends Resolver {
        @Override
        protected void addImplicitResolvers() {
            addImplicitResolver(Tag.MERGE, MERGE, "<");
            addImplicitResolver(Tag.NULL, NULL, "~nN\0");
            addImplicitResolver(Tag.NULL, EMPTY, null);
        }
    }
}
