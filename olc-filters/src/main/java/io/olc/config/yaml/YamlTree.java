package io.olc.config.yaml;

import io.olc.config.ConfigException;
import io.olc.config.source.FileSource;
import java.io.StringReader;
import java.util.Iterator;
import java.util.Optional;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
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
public final class YamlTree {
    // SnakeYAML's time is quadratic in the length of a token.
    private static final int MAX_LINE_CHARS = 250_000;
    private static final int MAX_DEPTH = 32;
    private static final int MAX_NODES = 1_000_000;
    /** A node takes under half of this, which leaves room for what is read from it and for the traffic. */
    private static final int HEAP_BYTES_PER_NODE = 512;

    private static final int MAX_EXPANDED_CHARS = 32_000_000;

    private final String source;
    private final long maxNodes = Math.min(MAX_NODES, Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_NODE);
    private int nodes;
    private int chars;

    private YamlTree(String source) {
        this.source = source;
    }

    public static Node parse(String source, String text) {
        return parseIfAny(source, text)
                .orElseThrow(() -> new ConfigException(source, 0, "the file is empty; it needs pools or routes"));
    }

    /** Empty if the text has only comments. */
    public static Optional<Node> parseIfAny(String source, String text) {
        var tree = new YamlTree(source);
        Optional<Node> root = tree.compose(text);
        root.ifPresent(node -> tree.checkExpansion(node, 0));
        return root;
    }

    static int line(Node node) {
        return node.getStartMark().getLine() + 1;
    }

    private Optional<Node> compose(String text) {
        Iterator<String> lines = text.lines().iterator();
        for (int line = 1; lines.hasNext(); line++) {
            if (lines.next().length() > MAX_LINE_CHARS) {
                throw new ConfigException(source, line, "the line is longer than " + MAX_LINE_CHARS + " characters");
            }
        }
        var options = new LoaderOptions();
        options.setCodePointLimit(FileSource.MAX_BYTES);
        options.setNestingDepthLimit(MAX_DEPTH);
        options.setMaxAliasesForCollections(MAX_NODES);
        var parser = new CountingParser(text, options);
        Node root;
        try {
            root = new Composer(parser, new TextResolver(), options).getSingleNode();
        } catch (MarkedYAMLException e) {
            throw syntaxError(e, text);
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
    private ConfigException syntaxError(MarkedYAMLException e, String text) {
        int index = (int) Math.min(e.getProblemMark().getLine(), text.lines().count() - 1);
        String line = text.lines().skip(index).findFirst().orElse("");
        String context = e.getContext() == null || e.getContextMark() == null
                ? ""
                : e.getContext() + " from line " + (e.getContextMark().getLine() + 1) + ", ";
        String problem = e.getProblem().replaceFirst("(?s)(undefined alias|undefined tag handle|not allowed).*", "$1");
        if (line.startsWith("```")) {
            return new ConfigException(source, index + 1, "not valid YAML: remove the Markdown code fence");
        }
        String hint = "";
        if (line.contains(Cipher.PREFIX)) {
            hint = "; put \"{cipher}...\" in quotes";
        } else if (line.contains("${")) {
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
        if (++nodes > maxNodes || chars > MAX_EXPANDED_CHARS) {
            throw tooLarge();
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

    private ConfigException tooLarge() {
        String advice = maxNodes < MAX_NODES ? "; a larger heap (-Xmx) allows up to " + MAX_NODES + " values" : "";
        return new ConfigException(
                source,
                0,
                "with its aliases written out, the file has more than %s values or %s characters%s"
                        .formatted(maxNodes, MAX_EXPANDED_CHARS, advice));
    }

    /** Stops at the limit on values, before their nodes fill the heap. */
    private final class CountingParser extends ParserImpl {
        private int parsed;

        CountingParser(String text, LoaderOptions options) {
            super(new BareMarks(text), options);
        }

        @Override
        public Event getEvent() {
            Event event = super.getEvent();
            if (event instanceof NodeEvent && ++parsed > maxNodes) {
                throw tooLarge();
            }
            return event;
        }
    }

    /** SnakeYAML's own marks keep the text around them, at four bytes a character. */
    private static final class BareMarks extends StreamReader {
        private static final int[] NO_TEXT = {};

        BareMarks(String text) {
            super(new StringReader(text));
        }

        @Override
        public Mark getMark() {
            return new Mark("", getIndex(), getLine(), getColumn(), NO_TEXT, 0);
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
