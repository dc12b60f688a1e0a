package io.olc.app.rig;

import io.olc.app.cli.Olc;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.assertj.core.api.Assertions;
import org.awaitility.Awaitility;

/** One run of the {@code olc} command in a JVM of its own, with a heap of 128 MiB. */
public final class OlcProcess implements AutoCloseable {
    public static final List<String> COMMAND = List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseG1GC",
            "-Xmx128m",
            "-cp",
            System.getProperty("java.class.path"),
            Olc.class.getName());

    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private final Path output;
    private final Process process;

    public OlcProcess(Path directory, List<String> arguments) {
        List<String> command = new ArrayList<>(COMMAND);
        command.addAll(arguments);
        output = Io.get(() -> Files.createTempFile(directory, "olc", ".out"));
        process = Io.get(new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())::start);
    }

    /** Standard output and standard error so far. */
    public String printed() {
        return Io.get(() -> Files.readString(output));
    }

    public MatchResult awaitPrinted(String regex) {
        Pattern pattern = Pattern.compile(regex);
        Awaitility.await()
                .atMost(PATIENCE)
                .until(() -> !process.isAlive() || pattern.matcher(printed()).find());
        return pattern.matcher(printed()).results().findFirst().orElseGet(() -> Assertions.fail(printed()));
    }

    public int awaitExit() {
        return process.onExit()
                .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join()
                .exitValue();
    }

    /** Sends SIGTERM, and returns the exit code. */
    public int stop() {
        process.destroy();
        return awaitExit();
    }

    @Override
    public void close() {
        process.destroyForcibly();
        awaitExit();
    }
}
