package io.olc.app.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Io;
import io.olc.app.rig.OlcProcess;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * A real bash with an empty path. It runs by itself only what opens no connection, and hands the words of the other
 * known commands to the test. Any further command is not found.
 */
final class Shell implements AutoCloseable {
    private static final String END = "end-of-script";
    private static final String DRIVER = """
            set -uo pipefail
            exec 3>&1 4<&0 </dev/null
            jvm=("$@")
            PATH=/nonexistent
            ask() {
              local answer
              printf '%s\\0' "$#" "$@" >&3
              IFS= read -r -d '' answer <&4
              printf %s "$answer"
            }
            for name in curl docker helm kubectl mvn psql bin/test bin/bench bin/fuzz; do
              eval "$name() { ask $name \\"\\$@\\"; }"
            done
            for name in diff grep openssl sed; do eval "$name() { command -p $name \\"\\$@\\"; }"; done
            olc() { if [[ $1 == check || $1 == encrypt ]]; then "${jvm[@]}" "$@"; else ask olc "$@"; fi; }
            bin/olc() { olc "$@"; }
            while IFS= read -r -d '' script <&4; do
              eval "$script" >.printed 2>&1
              ask end-of-script
            done
            """;

    private final Path directory;
    private final Function<List<String>, String> commands;
    private final Process bash;

    /** @param commands takes a command's words, and gives what it prints */
    Shell(Path directory, Map<String, String> variables, Function<List<String>, String> commands) {
        this.directory = directory;
        this.commands = commands;
        List<String> command = new ArrayList<>(List.of("bash", "-c", DRIVER, "bash"));
        command.addAll(OlcProcess.COMMAND);
        ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
        builder.environment().clear();
        builder.environment().putAll(variables);
        bash = Io.get(builder::start);
    }

    /** Returns what the script printed. Its variables stay for the next. */
    String run(String script) {
        return Io.get(() -> {
            // The test keeps a server running by itself.
            write(script.replaceAll("(?m) &$", ""));
            for (List<String> words = readCommand(); !words.equals(List.of(END)); words = readCommand()) {
                write(commands.apply(words));
            }
            write("");
            return printed();
        });
    }

    private String printed() {
        return Io.get(() -> Files.readString(directory.resolve(".printed")));
    }

    private void write(String text) throws IOException {
        bash.getOutputStream().write((text + '\0').getBytes(UTF_8));
        bash.getOutputStream().flush();
    }

    private List<String> readCommand() throws IOException {
        List<String> words = new ArrayList<>();
        for (int left = Integer.parseInt(readWord()); left > 0; left--) {
            words.add(readWord());
        }
        return words;
    }

    private String readWord() throws IOException {
        ByteArrayOutputStream word = new ByteArrayOutputStream();
        for (int next; (next = bash.getInputStream().read()) != 0; word.write(next)) {
            assertThat(next)
                    .withFailMessage(() -> "A command failed:\n" + printed())
                    .isPositive();
        }
        return word.toString(UTF_8);
    }

    @Override
    public void close() {
        bash.destroyForcibly().onExit().join();
    }
}
