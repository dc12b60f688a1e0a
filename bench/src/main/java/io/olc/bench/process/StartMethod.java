package io.olc.bench.process;

import io.olc.bench.rig.BenchRig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;

/** The ways in which users start the gateway, on the JDK that runs the benchmark. */
public enum StartMethod {
    SCRIPT("bin/olc") {
        @Override
        public List<String> prepare(BenchRig rig) throws IOException, InterruptedException {
            List<String> olc = List.of(
                    "env",
                    "JAVA_HOME=" + JAVA_HOME,
                    BenchRig.checkout("bin/olc").toString());
            // The first run archives the classes.
            rig.start("olc", Stream.concat(olc.stream(), Stream.of("--version")).toList())
                    .awaitOutput();
            return olc;
        }
    },
    /** The Dockerfile's own commands, outside a container but sized as for the chart's limit. */
    IMAGE("the image's commands") {
        @Override
        public List<String> prepare(BenchRig rig) throws IOException, InterruptedException {
            Path home = Files.createDirectory(rig.file("image"));
            Files.copy(BenchRig.checkout("gateway-app/target/olc-gateway.jar"), home.resolve("olc-gateway.jar"));
            List<List<String>> commands = JAVA_INSTRUCTION
                    .matcher(Files.readString(BenchRig.checkout("Dockerfile")).replace("\\\n", ""))
                    .results()
                    .map(found -> found.group(1).replace("/opt/olc", home.toString()))
                    .map(StartMethod::onThisJdk)
                    .toList();
            for (List<String> step : commands.subList(0, commands.size() - 1)) {
                rig.start("image", step).awaitOutput();
            }
            return commands.get(commands.size() - 1);
        }
    };

    private static final String JAVA_HOME = System.getProperty("java.home");
    private static final Pattern JAVA_INSTRUCTION = Pattern.compile("(?m)^(?:RUN|ENTRYPOINT) (\\[\"java\".*)$");

    final String title;

    StartMethod(String title) {
        this.title = title;
    }

    /** Does what happens once for each build, and returns the command that stands for {@code olc}. */
    public abstract List<String> prepare(BenchRig rig) throws IOException, InterruptedException;

    private static List<String> onThisJdk(String json) {
        var command = new ArrayList<>(List.of(JsonMapper.shared().readValue(json, String[].class)));
        command.set(0, Path.of(JAVA_HOME, "bin", "java").toString());
        command.add(1, "-XX:MaxRAM=1g");
        return command;
    }
}
