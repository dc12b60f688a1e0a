package io.olc.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.olc.model.settings.GatewayConfig;
import java.util.List;
import java.util.Map;

/** A file that a test spells out. */
public record TextSource(String text) implements ConfigSource {
    public static final String POOL = "pools: {llama: {endpoints: http://vllm:8000}}\n";
    static final String SECRET = "sk-s3cret";
    public static final ConfigReader READER = new ConfigReader(Map.of("KEY", SECRET, "TRICKY", "a: [b #${KEY}"));

    public static GatewayConfig parse(String text) {
        return READER.read(new TextSource(text));
    }

    public static List<Problem> problems(String text) {
        return assertThrows(ConfigException.class, () -> parse(text)).problems();
    }

    @Override
    public String name() {
        return "olc.yaml";
    }

    @Override
    public byte[] read() {
        return text.getBytes(UTF_8);
    }
}
