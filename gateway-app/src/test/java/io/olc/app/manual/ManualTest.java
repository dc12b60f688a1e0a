package io.olc.app.manual;

import static io.olc.app.manual.Terminal.POOL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.olc.app.cli.Olc;
import io.olc.app.rig.Cli;
import io.olc.app.rig.Rig;
import io.olc.testing.TestRedis;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.IndentedCodeBlock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.toml.TomlMapper;

/** Runs or checks every code block of the manual, and follows its links. */
class ManualTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    @TempDir
    private Path directory;

    static List<Page> pages() throws IOException {
        return Page.all();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyBlockHolds(Page page) throws IOException {
        assertThat(page.find(IndentedCodeBlock.class))
                .as("blocks without a fence")
                .isEmpty();
        List<FencedCodeBlock> blocks = page.find(FencedCodeBlock.class);
        Terminal terminal = new Terminal(rig, directory);
        for (FencedCodeBlock block : blocks) {
            String text = block.getLiteral();
            switch (block.getInfo()) {
                case "sh" -> terminal.run(text);
                case "console" -> checkTranscript(terminal, text);
                case "json" -> checkRefusal(terminal, text);
                case "yaml" -> checkYaml(page, terminal, text);
                case "toml" -> checkCodexFile(text);
                case "java" -> compile(terminal, text);
                case "xml" ->
                    assertThat(Page.REPOSITORY.resolve("examples/embedded-gateway/pom.xml"))
                            .content()
                            .containsIgnoringWhitespaces(text);
                case "redis" ->
                    assertThat(text).isEqualTo("ACL SETUSER olc on >PASSWORD " + TestRedis.PERMISSIONS + "\n");
                case "mermaid" -> assertThat(classes()).containsAll(matches("\\b[A-Z][a-z]\\w+", text));
                default -> fail("Nothing checks a block of the language '%s':\n%s", block.getInfo(), text);
            }
        }
    }

    private static void checkTranscript(Terminal terminal, String text) {
        String commands = String.join("\n", matches("(?m)(?<=^\\$ ).*", text));
        assertThat(terminal.transcribe(commands)).isEqualToIgnoringWhitespace(text.replaceAll("(?m)^\\$ .*", ""));
    }

    /** It is what the commands before it come to when they are repeated. */
    private static void checkRefusal(Terminal terminal, String json) {
        String printed = "";
        for (int i = 0; i < 10 && !printed.contains("\"error\""); i++) {
            printed = terminal.runAgain();
        }
        String varying = "\\d+ used\\. Retry in [\\w. ]+";
        assertThat(printed.replaceAll(varying, "")).contains(json.strip().replaceAll(varying, ""));
    }

    private static void checkYaml(Page page, Terminal terminal, String yaml) {
        if (yaml.contains("\nconfig:")) {
            terminal.write("values.yaml", yaml);
            terminal.run("helm template olc helm/olc-gateway -f values.yaml");
        } else if (yaml.startsWith("model_list:")) {
            checkLiteLlmFile(page, yaml);
        } else if (yaml.startsWith("- ")) {
            check(terminal.write("olc.yaml", POOL + "keys-file: " + terminal.write("keys.yaml", yaml)), "--no-secrets");
        } else if (page.path().endsWith("library.md")) {
            check(terminal.write("olc.yaml", yaml), "--embedded");
        } else {
            check(terminal.write("olc.yaml", yaml.contains("pools:") ? yaml : POOL + yaml), "--no-secrets");
        }
    }

    /** The page's next block is the same file for the gateway. */
    private static void checkLiteLlmFile(Page page, String yaml) {
        List<String> blocks = page.find(FencedCodeBlock.class).stream()
                .map(FencedCodeBlock::getLiteral)
                .toList();
        assertThat(blocks.get(blocks.indexOf(yaml) + 1))
                .contains(matches("(?<=model_name: |hosted_vllm/)\\S+|http\\S+(?=/v1)", yaml));
    }

    private static void checkCodexFile(String toml) {
        JsonNode file = new TomlMapper().readTree(toml);
        JsonNode provider =
                file.path("model_providers").path(file.path("model_provider").asString());
        assertThat(provider.path("base_url").asString()).isEqualTo("http://localhost:8080/v1");
    }

    private static void check(Path file, String option) {
        assertThat(Cli.olc("check", option, file.toString()).text()).contains("is valid");
    }

    private static void compile(Terminal terminal, String members) {
        Path source = terminal.write("Sample.java", """
                import io.olc.adaptive.*;
                import org.springframework.context.annotation.Bean;
                class Sample { %s }
                """.formatted(members));
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int exit = ToolProvider.getSystemJavaCompiler()
                .run(null, null, errors, "-proc:none", "-cp", System.getProperty("java.class.path"), source.toString());
        assertThat(exit).as("%s", errors).isZero();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void linksLeadSomewhere(Page page) {
        for (String link : page.links().stream()
                .filter(link -> !link.matches("https?://.*"))
                .toList()) {
            String[] parts = link.split("#", 2);
            Path target = parts[0].isEmpty() ? page.path() : page.path().resolveSibling(parts[0]);
            assertThat(target).exists();
            if (parts.length == 2) {
                assertThat(Page.read(target).anchors()).as(link).contains(parts[1]);
            }
        }
    }

    @Test
    void theReadmeListsEveryPage() throws IOException {
        assertThat(Page.read(Page.REPOSITORY.resolve("README.md")).links())
                .containsAll(pages().stream()
                        .map(Page::toString)
                        .filter(name -> !name.equals("README.md"))
                        .toList());
    }

    /** In a sentence a command may lack its arguments, but what it has must exist. */
    @Test
    void commandsInTheTextHaveRealOptions() throws IOException {
        CommandLine olc = Olc.commandLine();
        List<String> commands = pages().stream()
                .flatMap(page -> page.codeSpans().stream())
                .filter(span -> span.matches("(bin/)?olc .*"))
                .toList();
        assertThat(commands).isNotEmpty().allSatisfy(command -> {
            String name = command.split(" ", -1)[1];
            assertThat(olc.getSubcommands()).containsKey(name);
            CommandLine named = olc;
            for (String word : command.split(" ", -1)) {
                named = named.getSubcommands().getOrDefault(word, named);
            }
            assertThat(named.getCommandSpec().optionsMap().keySet()).containsAll(matches("(?<= )--[\\w-]+", command));
        });
    }

    @Test
    void theGuidesToTheCodeNameRealClasses() throws IOException {
        Set<String> classes = classes();
        for (String name : List.of("docs/architecture.md", "CONTRIBUTING.md")) {
            assertThat(Page.read(Page.REPOSITORY.resolve(name)).codeSpans())
                    .flatMap(span -> matches("^[A-Z][a-z]\\w+", span))
                    .isNotEmpty()
                    .allMatch(classes::contains);
        }
    }

    private static Set<String> classes() throws IOException {
        Set<String> names = new HashSet<>();
        for (String module : List.of("olc-filters", "gateway-app", "test-redis")) {
            try (Stream<Path> files = Files.walk(Page.REPOSITORY.resolve(module).resolve("src"))) {
                files.forEach(file -> names.add(file.getFileName().toString().replace(".java", "")));
            }
        }
        return names;
    }

    private static List<String> matches(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .toList();
    }
}
