package io.olc.app.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A command that starts a {@link JvmProbe} on the tests' JDK. */
record Launch(Process process, Path errors) {
    static final String LOG_CLASSES = "-Xlog:class+load:stderr";
    static final String FROM_ARCHIVE = JvmProbe.class.getName() + " source: shared objects file";

    record Printed(String out, String err) {}

    static Launch start(List<String> command, Map<String, String> variables, Path directory) throws IOException {
        Path errors = Files.createTempFile(directory, "errors", ".log");
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(errors.toFile());
        builder.environment().keySet().removeAll(List.of("JAVA_OPTS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().putAll(variables);
        return new Launch(builder.start(), errors);
    }

    Printed succeeds() throws IOException {
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        int exit = process.onExit().join().exitValue();
        Printed printed = new Printed(out, Files.readString(errors));
        assertThat(exit).as("%s", printed).isZero();
        return printed;
    }
}
