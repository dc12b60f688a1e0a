package io.olc.app.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Io;
import java.io.File;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Real Helm: the one on the PATH, or else the one that bin/install-tools keeps. */
public final class Helm {
    static final Path REPOSITORY = Path.of("..").toAbsolutePath().normalize();
    static final String CHART = REPOSITORY.resolve("helm/olc-gateway").toString();

    public record Result(int exit, String out, String err) {}

    private Helm() {}

    static Result lint(String values) {
        return run(values, "lint", "--strict", CHART);
    }

    static Result template(String values) {
        return run(values, "template", "olc", CHART);
    }

    static Release render(String values) {
        return render("olc", values);
    }

    static Release render(String name, String values) {
        Result result = run(values, "template", name, CHART);
        assertThat(result.exit()).as(result.err()).isZero();
        return Release.parse(result.out());
    }

    public static Result run(String values, String... arguments) {
        List<String> command = new ArrayList<>(List.of(executable(), "--values", "-"));
        command.addAll(1, List.of(arguments));
        return Io.get(() -> {
            Path err = Files.createTempFile("olc-helm-", ".err");
            try {
                Process helm =
                        new ProcessBuilder(command).redirectError(err.toFile()).start();
                try (OutputStream in = helm.getOutputStream()) {
                    in.write(values.getBytes(UTF_8));
                }
                String out = new String(helm.getInputStream().readAllBytes(), UTF_8);
                return new Result(helm.onExit().join().exitValue(), out, Files.readString(err));
            } finally {
                Files.delete(err);
            }
        });
    }

    private static String executable() {
        String cache = Objects.requireNonNullElse(System.getenv("XDG_CACHE_HOME"), System.getenv("HOME") + "/.cache");
        return Stream.concat(Stream.of(System.getenv("PATH").split(File.pathSeparator)), Stream.of(cache + "/olc/bin"))
                .map(directory -> Path.of(directory, "helm"))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new AssertionError("These tests need Helm. Run bin/install-tools."))
                .toString();
    }
}
