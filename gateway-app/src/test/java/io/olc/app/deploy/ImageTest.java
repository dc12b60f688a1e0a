package io.olc.app.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.config.ConfigReader;
import io.olc.config.source.FileSource;
import io.olc.model.settings.GatewayConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.json.JsonMapper;

/** What can be said of the Dockerfile without a container engine. */
class ImageTest {
    private static String instruction(String name) throws IOException {
        return StringUtils.substringBetween(
                Files.readString(Helm.REPOSITORY.resolve("Dockerfile")), "\n" + name + " ", "\n");
    }

    /** The instructions that run Java, with this directory for /opt/olc and a limit of 1 GiB. */
    private static List<List<String>> javaCommands(Path home) throws IOException {
        String dockerfile = Files.readString(Helm.REPOSITORY.resolve("Dockerfile"));
        return Pattern.compile("(?m)^(?:RUN|ENTRYPOINT) \\[\"java\",(.*)$")
                .matcher(dockerfile.replace("\\\n", "").replace("/opt/olc", home.toString()))
                .results()
                .map(found -> Stream.concat(
                                Stream.of(System.getProperty("java.home") + "/bin/java", "-XX:MaxRAM=1g"),
                                Stream.of(JsonMapper.shared().readValue("[" + found.group(1), String[].class)))
                        .toList())
                .toList();
    }

    @Test
    void itStartsFromItsArchiveWithG1AndLeavesRoomInTheLimit(@TempDir Path home) throws IOException {
        JvmProbe.writeJar(home.resolve("olc-gateway.jar"));
        List<List<String>> commands = javaCommands(home);
        for (List<String> step : commands.subList(0, commands.size() - 1)) {
            Launch.start(step, Map.of(), home).succeeds();
        }
        List<String> serve = new ArrayList<>(commands.get(commands.size() - 1));
        serve.add(serve.indexOf("-jar"), Launch.LOG_CLASSES);
        serve.add("serve");

        Launch.Printed printed = Launch.start(serve, Map.of(), home).succeeds();

        assertThat(printed.err()).contains(Launch.FROM_ARCHIVE);
        assertThat(printed.out()).startsWith("serve with G1").hasLineCount(1);
        // Direct memory may grow as large as the heap.
        int heapMiB = Integer.parseInt(StringUtils.substringBetween(printed.out(), "MiB: ", "\n"));
        assertThat(1024 - 2 * heapMiB).isBetween(256, 384);

        Map<String, String> options = Map.of("JAVA_TOOL_OPTIONS", "-XX:+UseSerialGC -Xmx100m");
        assertThat(Launch.start(serve, options, home).succeeds().out()).matches("serve with Copy and MiB: 9\\d\n");
    }

    @Test
    void itsEnvironmentOpensTheListenersThatAFileLeavesOut(@TempDir Path directory) throws IOException {
        String[] variable = instruction("ENV").split("=", 2);
        ConfigReader reader = new ConfigReader(Map.of(variable[0], variable[1]));
        String pool = "pools: {llama: {endpoints: ['http://vllm:8000']}}\n";
        Path file = directory.resolve("olc.yaml");

        GatewayConfig open = reader.read(new FileSource(Files.writeString(file, pool)));
        assertThat(open.listen()).hasToString("0.0.0.0:8080");
        assertThat(open.adminListen()).hasToString("0.0.0.0:9090");

        GatewayConfig told =
                reader.read(new FileSource(Files.writeString(file, pool + "admin: {listen: '127.0.0.1:1'}")));
        assertThat(told.adminListen()).hasToString("127.0.0.1:1");
    }
}
