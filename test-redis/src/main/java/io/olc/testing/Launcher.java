package io.olc.testing;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.GenericContainer;

/** Starts {@code redis-server} from the PATH or, where there is none, in Docker on the host's network. */
final class Launcher {
    private static final String PROGRAM = "redis-server";

    private Launcher() {}

    /** Returns what kills the server, with no chance to save or say goodbye. */
    static Runnable launch(Path directory, List<String> arguments) {
        List<String> command = new ArrayList<>(List.of(PROGRAM));
        command.addAll(arguments);
        boolean installed = Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .anyMatch(entry -> Files.isExecutable(Path.of(entry, PROGRAM)));
        return installed ? process(command) : container(directory, command);
    }

    private static Runnable process(List<String> command) {
        try {
            Process process = new ProcessBuilder(command)
                    .inheritIO()
                    .redirectInput(ProcessBuilder.Redirect.PIPE)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
            Thread atExit = new Thread(process::destroyForcibly);
            Runtime.getRuntime().addShutdownHook(atExit);
            return () -> {
                process.destroyForcibly().onExit().join();
                Runtime.getRuntime().removeShutdownHook(atExit);
            };
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Runnable container(Path directory, List<String> command) {
        GenericContainer<?> container = new GenericContainer<>("redis:7.2-alpine");
        container
                .withNetworkMode("host")
                .withFileSystemBind(directory.toString(), directory.toString(), BindMode.READ_WRITE)
                // The image's own entry point would take the directory over for another user.
                .withCreateContainerCmdModifier(create -> create.withEntrypoint(command))
                .start();
        return container::stop;
    }
}
