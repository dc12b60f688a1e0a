package io.olc.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class DocumentedCommandsTest {
    private static final Pattern COMMAND = Pattern.compile("(?m)(?:`|^)bin/bench ([^`#]+)");

    @Test
    void theManualsBenchmarksParse() throws IOException {
        List<String> commands = new ArrayList<>();
        try (Stream<Path> top = Files.list(Path.of(".."));
                Stream<Path> docs = Files.list(Path.of("../docs"))) {
            for (Path page : Stream.concat(top, docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList()) {
                COMMAND.matcher(Files.readString(page)).results().forEach(found -> commands.add(found.group(1)));
            }
        }
        assertThat(commands)
                .isNotEmpty()
                .allSatisfy(command -> new CommandLine(Bench.class)
                        .setCaseInsensitiveEnumValuesAllowed(true)
                        .parseArgs(command.strip().split("\\s+")));
    }
}
