package io.olc.app.deploy;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.cli.Olc;
import io.olc.app.deploy.Launch.Printed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code bin/olc}, in a checkout whose jar is a {@link JvmProbe}. */
class LauncherTest {
    private static final String ARCHIVING = "Archiving classes";
    private static final String ONLY_THE_PROBES_LINE = "serve with G1 [^\n]*\n";

    @TempDir
    private Path directory;

    private Path olc;
    private Path jar;

    private void checkOut(String name) throws IOException {
        Path root = directory.resolve(name);
        olc = Files.createDirectories(root.resolve("bin")).resolve("olc");
        Files.copy(Helm.REPOSITORY.resolve("bin/olc"), olc, COPY_ATTRIBUTES);
        Files.createFile(root.resolve("pom.xml"));
        for (String module : List.of("lua-scripts", "olc-filters", "gateway-app")) {
            Files.createDirectories(root.resolve(module + "/src/main"));
            Files.createFile(root.resolve(module + "/pom.xml"));
        }
        jar = Files.createDirectory(root.resolve("gateway-app/target")).resolve("olc-gateway.jar");
        JvmProbe.writeJar(jar);
    }

    private Launch serve(Map<String, String> variables) throws IOException {
        return Launch.start(List.of(olc.toString(), "serve"), variables, directory);
    }

    private List<Path> archives() throws IOException {
        try (Stream<Path> files = Files.list(jar.getParent())) {
            return files.filter(file -> file.toString().endsWith(".jsa")).toList();
        }
    }

    @Test
    void runsThatStartTogetherShareAnArchiveUntilTheJarChanges() throws IOException {
        checkOut("checkout"); // JDK 17 archives no class from a path with a space.
        Map<String, String> logged = Map.of("JAVA_OPTS", Launch.LOG_CLASSES);
        for (Launch launch : List.of(serve(logged), serve(logged))) {
            Printed printed = launch.succeeds();
            assertThat(printed.out()).matches(ONLY_THE_PROBES_LINE);
            assertThat(printed.err()).contains(Launch.FROM_ARCHIVE);
        }
        assertThat(serve(Map.of()).succeeds().err()).isEmpty();
        List<Path> before = archives();

        Files.setLastModifiedTime(jar, FileTime.from(Instant.now().plusSeconds(60)));

        assertThat(serve(logged).succeeds().err()).contains(ARCHIVING, Launch.FROM_ARCHIVE);
        assertThat(archives()).hasSize(1).doesNotContainAnyElementsOf(before);
    }

    @Test
    void aFailedRehearsalIsNotRepeatedAndAnUnfitArchiveIsPassedOverInSilence() throws IOException {
        checkOut("a checkout");
        Printed first = serve(Map.of("PROBE_FAILS", "rehearse")).succeeds();
        assertThat(first.out()).matches(ONLY_THE_PROBES_LINE);
        assertThat(first.err()).contains("Going on without an archive");
        assertThat(serve(Map.of()).succeeds().err()).isEmpty();

        Files.writeString(archives().get(0), "from another JDK".repeat(1000));

        Printed unfit = serve(Map.of()).succeeds();
        assertThat(unfit.out()).matches(ONLY_THE_PROBES_LINE);
        assertThat(unfit.err()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"JAVA_OPTS", "_JAVA_OPTIONS"})
    void theEnvironmentChoosesTheCollectorAndTheHeap(String variable) throws IOException {
        checkOut("a checkout");
        Printed printed = serve(Map.of(variable, "-XX:+UseSerialGC -Xmx48m", "PROBE_FAILS", "rehearse"))
                .succeeds();

        assertThat(printed.out()).matches("serve with Copy and MiB: 4\\d\n");
    }

    @Test
    void theRehearsalServesItsCalls() {
        assertThat(Olc.commandLine().execute("rehearse")).isZero();
    }
}
