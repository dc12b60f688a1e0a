package io.olc.app.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.config.ConfigReader;
import io.olc.config.FileSource;
import io.olc.model.GatewayConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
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

    @Test
    void heapAndAsMuchDirectMemoryLeaveRoomInTheLimit() throws IOException {
        List<String> entryPoint = List.of(JsonMapper.shared().readValue(instruction("ENTRYPOINT"), String[].class));
        List<String> command = new ArrayList<>(entryPoint.subList(0, entryPoint.indexOf("-jar")));
        command.set(0, Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-XX:MaxRAM=1g", "-Xlog:gc+init", "-version"));

        Process java = new ProcessBuilder(command).redirectErrorStream(true).start();
        String said = new String(java.getInputStream().readAllBytes(), UTF_8);

        assertThat(java.onExit().join().exitValue()).as(said).isZero();
        int heapMiB = Integer.parseInt(StringUtils.substringBetween(said, "Heap Max Capacity: ", "M"));
        assertThat(1024 - 2 * heapMiB).isBetween(256, 384);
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
