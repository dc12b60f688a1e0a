package io.olc.app.manual;

import io.olc.app.rig.Io;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.commonmark.node.Code;
import org.commonmark.node.Heading;
import org.commonmark.node.Image;
import org.commonmark.node.Link;
import org.commonmark.node.Node;
import org.commonmark.node.Text;
import org.commonmark.parser.Parser;

/** A page of the manual. */
record Page(Path path, Node document) {
    static final Path REPOSITORY = Path.of("..").toAbsolutePath().normalize();

    static Page read(Path path) {
        return new Page(path, Parser.builder().build().parse(Io.get(() -> Files.readString(path))));
    }

    static List<Page> all() throws IOException {
        List<Page> pages = new ArrayList<>();
        for (Path directory : List.of(REPOSITORY, REPOSITORY.resolve("docs"), REPOSITORY.resolve("docs/guides"))) {
            try (Stream<Path> files = Files.list(directory)) {
                files.filter(file -> file.toString().endsWith(".md")).sorted().forEach(file -> pages.add(read(file)));
            }
        }
        return pages;
    }

    <T extends Node> List<T> find(Class<T> type) {
        return walk(document).filter(type::isInstance).map(type::cast).toList();
    }

    List<String> links() {
        return Stream.concat(
                        find(Link.class).stream().map(Link::getDestination),
                        find(Image.class).stream().map(Image::getDestination))
                .toList();
    }

    List<String> codeSpans() {
        return find(Code.class).stream().map(Code::getLiteral).toList();
    }

    /** As GitHub makes them. */
    List<String> anchors() {
        return find(Heading.class).stream()
                .map(heading -> String.join("", walk(heading).map(Page::literal).toList()))
                .map(text ->
                        text.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-'))
                .toList();
    }

    private static String literal(Node node) {
        if (node instanceof Code code) {
            return code.getLiteral();
        }
        return node instanceof Text text ? text.getLiteral() : "";
    }

    private static Stream<Node> walk(Node node) {
        return Stream.concat(
                Stream.of(node),
                Stream.iterate(node.getFirstChild(), child -> child != null, Node::getNext)
                        .flatMap(Page::walk));
    }

    @Override
    public String toString() {
        return REPOSITORY.relativize(path).toString();
    }
}
